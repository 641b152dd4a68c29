/* The summary's lines for events: their totals, who had most of them, and what is amiss. */
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "explain/explain.h"
#include "model/losses.h"
#include "model/task/task_query.h"
#include "output/summary/section.h"
#include "output/text_table.h"

enum {
	FIGURE_WIDTH = 13,
	TOP_NAMES = 3,
};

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
	uint64_t listed = 0;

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
	/* The engine's clock and perf's part at a switch, so the tasks can come to a little more.
	 */
	VEC_EACH(count, counts)
		listed += count->count;
	if (event->info.nanoseconds)
		total = MAX(total, listed);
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

void summary_list_events(struct section *section, const struct model *model)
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
		section_add(section, "%-*s %*s  %s%s", width, event->info.name, FIGURE_WIDTH,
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

static void note_unseen_switches(struct section *section, const struct model *model)
{
	const struct model_event *all = model_find(model, "context-switches");
	const struct model_event *traced = model_find(model, "sched:sched_switch");

	if (!model_is_of_cpus(model) || !all || !traced || !has_number(all) ||
	    !has_number(traced) || all->added_ns != traced->added_ns || traced->info.filtered ||
	    traced->info.modes || !text_equal(all->info.cgroup, traced->info.cgroup))
		return;
	const uint64_t count = model_value(all, SPAN_RUN).number;
	const uint64_t gap = count - MIN(count, model_value(traced, SPAN_RUN).number);

	if (gap > count / 100)
		section_add(
			section,
			"sched_switch is %s short: some kernels hide some switches from tracepoints",
			number_share(gap, count).text);
}

/* A line for each, but those that are too small to change a figure share one. */
void summary_list_losses(struct section *section, const struct model *model)
{
	loss_list losses = losses_suffered(model);
	char slight[4 * SUMMARY_WIDTH] = "";

	VEC_EACH(loss, losses)
		if (loss_share(loss) >= 0.001)
			section_add(section, "%s", loss_describe(loss, LOSS_CLAUSE).text);
		else
			TEXT_APPEND(slight, "%s%s", *slight ? ", " : "",
				    loss_describe(loss, LOSS_AMOUNT).text);
	if (*slight)
		section_add(section, "Slight losses: %s", slight);
	VEC_FREE(losses);
}

/* A line for each reason why events have no number, or disagree. */
void summary_list_notes(struct section *section, const struct model *model)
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
		section_add(section, "%s%s", lead,
			    note_in_brief(note.text, SUMMARY_WIDTH - 1 - (int)strlen(lead)).text);
	}
	note_unseen_switches(section, model);
	free(told);
}
