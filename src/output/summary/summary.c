#include "output/summary/summary.h"

#include <sys/param.h>

#include "base/text.h"
#include "model/split/split_query.h"
#include "model/stack/ranking.h"
#include "output/footer/time_text.h"
#include "output/summary/section.h"

enum {
	NAME_WIDTH = 26
};

static int compare_wall_times(const void *first, const void *second)
{
	const struct window_row *a = *(const struct window_row *const *)first;
	const struct window_row *b = *(const struct window_row *const *)second;

	return (a->wall_ns.total < b->wall_ns.total) - (a->wall_ns.total > b->wall_ns.total);
}

static void list_windows(struct section *section, const struct model *model)
{
	static const char format[] = "%-*s %10s %10s %9s %9s %10s";
	const struct stat_layout layout = { 0 };
	const struct text_table table = { .layout = &layout };
	VEC(const struct window_row *) rows = { 0 };

	VEC_EACH(row, model->windows.rows)
		if (row->count)
			*VEC_PUSH(rows) = row;
	VEC_SORT(rows, compare_wall_times); /* NOLINT(bugprone-sizeof-expression) */
	TEXT_FORMAT(section->heading.text, format, NAME_WIDTH - 2, "WINDOW", "COUNT", "WALL TIME",
		    "P50", "P99", "MAX");
	for (size_t i = 0; i < rows.len; i++) {
		const struct histogram *wall = &rows.at[i]->wall_ns;

		section_add(section, format, NAME_WIDTH - 2,
			    summary_fit(rows.at[i]->name, NAME_WIDTH - 2).text,
			    number_grouped(rows.at[i]->count).text,
			    number_duration(wall->total).text,
			    text_table_percentile(&table, NULL, wall, 50).text,
			    text_table_percentile(&table, NULL, wall, 99).text,
			    number_duration(wall->max).text);
	}
	VEC_FREE(rows);
}

/* Most of a machine's threads sleep for want of work, which says nothing. */
static void list_delays(struct section *section, const struct model *model,
			const struct time_split *time)
{
	TEXT_COPY(section->heading.text, "WAITS FOR A CPU, A DISK OR A KERNEL LOCK");
	VEC_EACH(wait, time->lines)
		if (!wait->unexplained && (wait->part == PART_RUNNABLE ||
					   wait->cause == CAUSE_DISK || wait->cause == CAUSE_LOCK))
			section_add(section, "%-56s %10s",
				    summary_fit(time_text_wait(model, wait, 56).text, 56).text,
				    number_duration(wait->ns).text);
}

static void list_time(struct section *section, const struct model *model)
{
	if (!time_table_is_on(&model->time))
		return;
	struct time_split time = time_split_of_run(model, NULL);

	if (model_is_of_cpus(model) && time.lines.len) {
		list_delays(section, model, &time);
		time_split_free(&time);
		return;
	}
	TEXT_COPY(section->heading.text, "TIME OF ALL THREADS");
	for (enum time_part part = 0; part < TIME_PARTS; part++)
		if (time.parts[part] && part != PART_OTHER)
			TEXT_APPEND(section->heading.text, "  %s %s", time_part_name(part),
				    number_share(time.parts[part], time.total_ns).text);
	VEC_EACH(wait, time.lines)
		section_add(section, "%-56s %10s %7s",
			    summary_fit(time_text_wait(model, wait, 56).text, 56).text,
			    number_duration(wait->ns).text,
			    number_share(wait->ns, time.total_ns).text);
	if (!time.lines.len && time.total_ns)
		section_add(section, "%s in all", number_duration(time.total_ns).text);
	time_split_free(&time);
}

/* A line for each split, with its largest row. */
static void list_splits(struct section *section, const struct model *model)
{
	TEXT_COPY(section->heading.text, "SPLIT, AND ITS LARGEST ROW");
	VEC_EACH(split, model->splits.splits) {
		struct split_query query =
			split_query_make(model, split, (struct split_request){ .span = SPAN_RUN });
		const struct split_line *top = query.lines.at;
		char title[256], value[256] = "";

		VEC_EACH(line, query.lines)
			if (line->figures.count > top->figures.count)
				top = line;
		TEXT_FORMAT(title, "%s", split->info.name);
		for (size_t key = 0; key < split->info.key_count; key++) {
			TEXT_APPEND(title, "%s%s", key ? "," : " by ", split->info.keys[key].name);
			if (query.lines.len)
				TEXT_APPEND(value, "%s%s", key ? " " : "",
					    split_text(split, top->row->key.values[key]));
		}
		if (query.lines.len)
			section_add(section, "%s: %s of %s %s", summary_fit(title, 40).text,
				    number_share(top->figures.count, query.total.count).text,
				    number_grouped(query.total.count).text, value);
		else
			section_add(section, "%s: no rows", title);
		split_query_free(&query);
	}
}

/* The events take turns, so that each has its hottest shown before any has a second. */
static void list_functions(struct section *section, const struct model *model)
{
	const size_t events = model->profile.events.len;
	struct ranking *rankings = alloc_array(events, sizeof(*rankings));
	size_t longest = 0;

	TEXT_FORMAT(section->heading.text, "%-46s %-22s %7s", "HOTTEST FUNCTION", "SAMPLES OF",
		    "SHARE");
	for (size_t event = 0; event < events; event++) {
		rankings[event] = profile_rank(
			model, (struct profile_query){ .event = event,
						       .keys = RANK_OBJECT | RANK_FUNCTION });
		longest = MAX(longest, rankings[event].rows.len);
	}
	for (size_t rank = 0; rank < longest; rank++) {
		for (size_t event = 0; event < events; event++) {
			if (rank >= rankings[event].rows.len)
				continue;
			const struct hot_function *row = &rankings[event].rows.at[rank];

			section_add(section, "%-46s %-22s %7s",
				    summary_fit(caller_label(
							&(struct caller){ .frame = row->frame }, 46)
							.text,
						46)
					    .text,
				    summary_fit(model->profile.events.at[event].name, 22).text,
				    number_share(row->weight.period, rankings[event].total.period)
					    .text);
		}
	}
	for (size_t event = 0; event < events; event++)
		VEC_FREE(rankings[event].rows);
	free(rankings);
}

static void write_title(buffer *to, const struct model *model)
{
	static const char *const prefixes[] = {
		[TARGET_COMMAND] = "",
		[TARGET_PROCESSES] = "pid ",
		[TARGET_THREADS] = "tid ",
		[TARGET_CPUS] = "CPU ",
		[TARGET_SYSTEM] = "the whole machine",
		[TARGET_OWN] = "your processes",
	};
	const struct run_info *run = &model->run;
	const struct note death = model_death(model);
	const bool listed = run->kind != TARGET_SYSTEM && run->kind != TARGET_OWN;

	buffer_printf(to, "evtop watched %s%s for %s.\n", prefixes[run->kind],
		      listed ? summary_fit(run->target, 44).text : "",
		      number_duration(model->spans[SPAN_RUN].to_ns).text);
	if (*death.text)
		buffer_printf(to, "The command %s.\n", death.text);
}

void summary_write(buffer *to, const struct model *model, bool with_losses)
{
	static const struct {
		const char *noun;
		void (*list)(struct section *section, const struct model *model);
	} kinds[] = {
		{ "events", summary_list_events }, { "notes", summary_list_notes },
		{ "windows", list_windows },       { "waits", list_time },
		{ "splits", list_splits },         { "functions", list_functions },
	};
	struct section sections[ARRAY_LEN(kinds)] = { 0 };
	size_t room = SUMMARY_LINES - 2 - (*model_death(model).text != '\0');

	for (size_t i = 0; i < ARRAY_LEN(kinds); i++) {
		sections[i].noun = kinds[i].noun;
		kinds[i].list(&sections[i], model);
		if (kinds[i].list == summary_list_notes && with_losses)
			summary_list_losses(&sections[i], model);
		room -= sections[i].lines.len && *sections[i].heading.text;
	}
	section_share_lines(sections, ARRAY_LEN(sections), room);
	write_title(to, model);
	for (size_t i = 0; i < ARRAY_LEN(sections); i++) {
		if (sections[i].lines.len && *sections[i].heading.text)
			buffer_put(to, "\n");
		section_write(to, &sections[i]);
		VEC_FREE(sections[i].lines);
	}
	buffer_put(to, "For every row, use --full, -o FILE or --export-json FILE.\n");
}
