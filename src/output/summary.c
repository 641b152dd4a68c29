#include "output/summary.h"

#include <stdarg.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "explain/explain.h"
#include "model/losses.h"
#include "model/split/split_query.h"
#include "model/task/task_query.h"
#include "output/time_text.h"

enum {
	NAME_WIDTH = 26,
	FIGURE_WIDTH = 13,
	TOP_NAMES = 3,
	EVENTS_FIRST =
		12, /* so many lines of events, enough for the defaults, come before others */
};

struct summary_line {
	char text[SUMMARY_WIDTH + 1];
};

/* The sections share the screen, and each folds the lines that it has no room for. */
struct section {
	const char *noun; /* what its lines are of */
	struct summary_line heading;
	VEC(struct summary_line) lines;
	size_t shown;
};

/* Makes the text safe, and cuts it to `width` bytes. */
static struct summary_line fit(const char *text, size_t width)
{
	struct summary_line line;

	if (strlen(TEXT_SAFE(text)) <= width) {
		text_safe(line.text, sizeof(line.text), text, false);
	} else {
		text_safe(line.text, width - 2, text, false);
		TEXT_APPEND(line.text, "...");
	}
	return line;
}

__attribute__((format(printf, 2, 3))) static void add_line(struct section *section,
							   const char *format, ...)
{
	char text[4 * SUMMARY_WIDTH];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	*VEC_PUSH(section->lines) = fit(text_trim(text), SUMMARY_WIDTH - 1);
}

struct named_count {
	const char *name;
	uint64_t count;
};

static int compare_names(const void *first, const void *second)
{
	return strcmp(((const struct named_count *)first)->name,
		      ((const struct named_count *)second)->name);
}

static int compare_counts(const void *first, const void *second)
{
	const struct named_count *a = first, *b = second;

	return a->count == b->count ? strcmp(a->name, b->name) : a->count < b->count ? 1 : -1;
}

/* The commands that had most of the event, with their shares: as many as fit whole. */
static struct summary_line top_names(const struct task_query *tasks,
				     const struct model_event *event, uint64_t total, size_t room)
{
	VEC(struct named_count) counts = { 0 };
	struct summary_line line = { "" };
	size_t names = 0;

	VEC_EACH(task, tasks->entries) {
		const struct task_value part = task_query_value(tasks, task, event);

		if (task->pid > 0 && part.parts && status_has_value(part.value.status) &&
		    part.value.number)
			*VEC_PUSH(counts) = (struct named_count){ task->name, part.value.number };
	}
	VEC_SORT(counts, compare_names);
	VEC_EACH(count, counts) {
		if (names && text_equal(counts.at[names - 1].name, count->name))
			counts.at[names - 1].count += count->count;
		else
			counts.at[names++] = *count;
	}
	counts.len = names;
	VEC_SORT(counts, compare_counts);
	for (size_t i = 0; i < MIN(names, TOP_NAMES) && counts.at[i].count <= total; i++) {
		char item[128];

		TEXT_FORMAT(item, "%s%s %s", i ? ", " : "", TEXT_SAFE(counts.at[i].name),
			    number_share(counts.at[i].count, total).text);
		if (strlen(line.text) + strlen(item) > room)
			break;
		TEXT_APPEND(line.text, "%s", item);
	}
	VEC_FREE(counts);
	return line;
}

static struct number figure_of(const struct event_info *info, struct value value)
{
	const struct stat_layout layout = { 0 };
	const struct text_table table = { .layout = &layout };
	struct number figure = { "" };

	TEXT_FORMAT(figure.text, "%s%s", value.status == STATUS_SCALED ? "~" : "",
		    text_table_figure(&table, info, value.number).text);
	if (info->scale > 0 && !info->nanoseconds)
		TEXT_APPEND(figure.text, " %s", info->unit);
	return figure;
}

static bool has_number(const struct model_event *event)
{
	return model_is_listed(event) && status_has_value(model_value(event, SPAN_RUN).status);
}

/* The machine's load knows nothing of a gate, and must reach to the end of the run. */
static bool has_busy_time(const struct model *model, const struct model_event *event)
{
	const uint64_t run_ns = model->spans[SPAN_RUN].to_ns, least_ns = run_ns - run_ns / 100;

	return model_includes_idle(model, event) && model->run.kind == TARGET_SYSTEM &&
	       model->load.known && !event->added_ns && model->load.last_ns >= least_ns &&
	       model->spans[SPAN_RUN].open_to_ns >= least_ns;
}

static struct value total_of(const struct model *model, const struct model_event *event)
{
	struct value value = model_value(event, SPAN_RUN);

	/* The load is in ticks, so on a full machine it can be a little above the clock. */
	if (has_busy_time(model, event))
		value.number =
			MIN(value.number, load_busy_since(&model->load, &(struct load){ 0 }));
	return value;
}

/* What sets a total apart from a whole count of the whole run. */
static struct number caveat_of(const struct model *model, const struct model_event *event)
{
	struct number caveat = { "" };

	if (model_value(event, SPAN_RUN).status == STATUS_USER_ONLY)
		TEXT_COPY(caveat.text, "(user-only) ");
	else if (has_busy_time(model, event))
		TEXT_COPY(caveat.text, "(busy) ");
	else if (model_includes_idle(model, event))
		TEXT_COPY(caveat.text, "(with idle) ");
	if (event->info.source == SOURCE_PROC)
		TEXT_COPY(caveat.text, "(by /proc) ");
	if (event->added_ns)
		TEXT_APPEND(caveat.text, "(from %s) ", number_duration(event->added_ns).text);
	return caveat;
}

static void list_events(struct section *section, const struct model *model)
{
	struct task_query tasks = task_query_make(
		model, (struct task_request){ .sources = TASKS_FROM_ENGINE | TASKS_FROM_COUNTERS,
					      .shape = TASKS_PROCESSES,
					      .span = SPAN_RUN });
	int width = 0;
	bool named = false;

	VEC_EACH(event, model->events)
		if (has_number(event))
			width = MAX(width, MIN((int)strlen(event->info.name), SUMMARY_WIDTH / 2));
	width = MAX(width, (int)strlen("EVENT"));
	VEC_EACH(event, model->events) {
		if (!has_number(event))
			continue;
		const struct value value = total_of(model, event);
		const struct number caveat = caveat_of(model, event);
		const int room =
			SUMMARY_WIDTH - width - FIGURE_WIDTH - 4 - (int)strlen(caveat.text);
		/* In an interrupt, the task that is running is a bystander. */
		const struct summary_line top =
			explain_context(event->info.canonical)
				? (struct summary_line){ "" }
				: top_names(&tasks, event, value.number, (size_t)MAX(room, 0));

		named |= *top.text != '\0';
		add_line(section, "%-*s %*s  %s%s", width, event->info.name, FIGURE_WIDTH,
			 figure_of(&event->info, value).text, caveat.text, top.text);
	}
	TEXT_FORMAT(section->heading.text, "%-*s %*s%s", width, "EVENT", FIGURE_WIDTH,
		    model->run.narrowed ? "INSIDE --in" : "TOTAL", named ? "  MOSTLY" : "");
	task_query_free(&tasks);
}

static bool lacks_number_like(const struct model *model, const struct model_event *event,
			      const struct model_event *other)
{
	return model_is_listed(event) && !has_number(event) &&
	       model_value(event, SPAN_RUN).status == model_value(other, SPAN_RUN).status &&
	       text_equal(model_note(model, event).text, model_note(model, other).text);
}

static bool is_on_whole_cpus(const struct model *model)
{
	return model->run.kind == TARGET_SYSTEM || model->run.kind == TARGET_CPUS;
}

static void note_unseen_switches(struct section *section, const struct model *model)
{
	const struct model_event *all = model_find(model, "context-switches");
	const struct model_event *traced = model_find(model, "sched:sched_switch");

	if (!is_on_whole_cpus(model) || !all || !traced || !has_number(all) ||
	    !has_number(traced) || all->added_ns != traced->added_ns || traced->info.filtered ||
	    traced->info.modes || !text_equal(all->info.cgroup, traced->info.cgroup))
		return;
	const uint64_t count = model_value(all, SPAN_RUN).number;
	const uint64_t gap = count - MIN(count, model_value(traced, SPAN_RUN).number);

	if (gap > count / 100)
		add_line(
			section,
			"sched_switch is %s short: some kernels hide some switches from tracepoints",
			number_share(gap, count).text);
}

/* A line for each, but those that are too small to change a figure share one. */
static void list_losses(struct section *section, const struct model *model)
{
	loss_list losses = losses_suffered(model);
	char slight[4 * SUMMARY_WIDTH] = "";

	VEC_EACH(loss, losses)
		if (loss_share(loss) >= 0.001)
			add_line(section, "%s", loss_describe(loss, LOSS_CLAUSE).text);
		else
			TEXT_APPEND(slight, "%s%s", *slight ? ", " : "",
				    loss_describe(loss, LOSS_AMOUNT).text);
	if (*slight)
		add_line(section, "Slight losses: %s", slight);
	VEC_FREE(losses);
}

/* A line for each reason why events have no number, or disagree. */
static void list_notes(struct section *section, const struct model *model)
{
	bool *told = alloc_array(model->events.len + 1, sizeof(*told));

	VEC_EACH(event, model->events) {
		const struct note note = model_note(model, event);
		char more[32] = "", lead[EVENT_NAME_SIZE + 64];
		size_t count = 0;

		if (told[event - model->events.at] || !lacks_number_like(model, event, event))
			continue;
		VEC_EACH(other, model->events)
			if (lacks_number_like(model, other, event)) {
				told[other - model->events.at] = true;
				count++;
			}
		if (count > 1)
			TEXT_FORMAT(more, " and %zu more", count - 1);
		TEXT_FORMAT(lead, "%s%s %s%s", event->info.name, more,
			    status_name(model_value(event, SPAN_RUN).status),
			    *note.text ? ": " : "");
		add_line(section, "%s%s", lead,
			 note_in_brief(note.text, SUMMARY_WIDTH - 1 - (int)strlen(lead)).text);
	}
	note_unseen_switches(section, model);
	free(told);
}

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

		add_line(section, format, NAME_WIDTH - 2,
			 fit(rows.at[i]->name, NAME_WIDTH - 2).text,
			 number_grouped(rows.at[i]->count).text, number_duration(wall->total).text,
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
			add_line(section, "%-56s %10s",
				 fit(time_text_wait(model, wait, 56).text, 56).text,
				 number_duration(wait->ns).text);
}

static void list_time(struct section *section, const struct model *model)
{
	if (!time_table_is_on(&model->time))
		return;
	struct time_split time = time_split_of_run(model, NULL);

	if (is_on_whole_cpus(model) && time.lines.len) {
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
		add_line(section, "%-56s %10s %7s",
			 fit(time_text_wait(model, wait, 56).text, 56).text,
			 number_duration(wait->ns).text,
			 number_share(wait->ns, time.total_ns).text);
	if (!time.lines.len && time.total_ns)
		add_line(section, "%s in all", number_duration(time.total_ns).text);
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
			add_line(section, "%s: %s of %s %s", fit(title, 40).text,
				 number_share(top->figures.count, query.total.count).text,
				 number_grouped(query.total.count).text, value);
		else
			add_line(section, "%s: no rows", title);
		split_query_free(&query);
	}
}

/* A section needs its heading, and a line that tells what was folded unless nothing was. */
static size_t height_of(const struct section *section)
{
	if (!section->lines.len)
		return 0;
	return (*section->heading.text != '\0') + section->shown +
	       (section->shown < section->lines.len);
}

/* Each section gets a line in turn. The first, of events, gets EVENTS_FIRST before any has two. */
static void share_lines(struct section *sections, size_t count, size_t room)
{
	for (size_t i = 0; i < count; i++)
		room -= height_of(&sections[i]);
	for (bool grew = true; grew;) {
		const size_t due = MIN(sections->lines.len, EVENTS_FIRST);

		grew = false;
		for (struct section *section = sections; section < sections + count; section++) {
			const bool is_last = section->shown + 1 == section->lines.len;
			const bool yields =
				section != sections && section->shown && sections->shown < due;

			if (section->shown == section->lines.len || ((!room || yields) && !is_last))
				continue;
			section->shown++;
			room -= !is_last;
			grew = true;
		}
	}
}

static void write_section(buffer *to, const struct section *section)
{
	if (section->lines.len && *section->heading.text)
		buffer_printf(to, "%s\n", section->heading.text);
	for (size_t i = 0; i < section->shown; i++)
		buffer_printf(to, "%s\n", section->lines.at[i].text);
	if (section->shown < section->lines.len)
		buffer_printf(to, "and %zu more %s\n", section->lines.len - section->shown,
			      section->noun);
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
		      listed ? fit(run->target, 44).text : "",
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
		{ "events", list_events }, { "notes", list_notes },   { "windows", list_windows },
		{ "waits", list_time },    { "splits", list_splits },
	};
	struct section sections[ARRAY_LEN(kinds)] = { 0 };
	size_t room = SUMMARY_LINES - 2 - (*model_death(model).text != '\0');

	for (size_t i = 0; i < ARRAY_LEN(kinds); i++) {
		sections[i].noun = kinds[i].noun;
		kinds[i].list(&sections[i], model);
		if (kinds[i].list == list_notes && with_losses)
			list_losses(&sections[i], model);
		room -= sections[i].lines.len && *sections[i].heading.text;
	}
	share_lines(sections, ARRAY_LEN(sections), room);
	write_title(to, model);
	for (size_t i = 0; i < ARRAY_LEN(sections); i++) {
		if (sections[i].lines.len && *sections[i].heading.text)
			buffer_put(to, "\n");
		write_section(to, &sections[i]);
		VEC_FREE(sections[i].lines);
	}
	buffer_put(to, "For every row, use --full, -o FILE or --export-json FILE.\n");
}
