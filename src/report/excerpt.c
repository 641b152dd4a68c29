#include "report/excerpt.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "model/task/task_query.h"
#include "output/footer/window_text.h"
#include "output/split/split_tables.h"

#define HEAD_WORDS (sizeof(struct task_count_head) / sizeof(uint64_t))

/* Keeps the threads of the process in selection alone, which is all that the excerpt shows. */
static void take_task_counts(struct excerpt *excerpt, int32_t pid,
			     const struct record_task_counts *record)
{
	const size_t stride = HEAD_WORDS + record->events;
	struct record_task_counts *kept = alloc_copy(record, record->head.size);
	size_t words = record->events;

	for (size_t at = record->events; at < RECORD_ITEMS(record, words); at += stride) {
		struct task_count_head head;

		memcpy(&head, &record->words[at], sizeof(head));
		if (head.pid != pid)
			continue;
		memcpy(&kept->words[words], &record->words[at], stride * sizeof(uint64_t));
		words += stride;
	}
	kept->head.size = (uint32_t)(sizeof(*kept) + words * sizeof(uint64_t));
	model_apply(&excerpt->last, &kept->head);
	free(kept);
}

/* Counts are known only at readings, so they cover the range from its first one to its last. */
static void take_reading(struct excerpt *excerpt, const struct selection *selection,
			 const struct record *record)
{
	if (record->time_ns < selection->from_ns || record->time_ns > selection->to_ns)
		return;
	model_apply(&excerpt->last, record);
	excerpt->events = excerpt->last.events.len;
	if (selection->from_ns && !excerpt->has_first)
		model_copy(&excerpt->first, &excerpt->last);
	excerpt->has_first = true;
}

void excerpt_take(struct excerpt *excerpt, const struct report *report, const struct record *record)
{
	excerpt->part.profile.keeps_chains = report->model->profile.keeps_chains;
	switch (record->type) {
	case RECORD_READING:
		take_reading(excerpt, report->selection, record);
		break;
	case RECORD_TASK_COUNTS:
		if (report->selection->pid)
			take_task_counts(excerpt, report->selection->pid, (const void *)record);
		break;
	case RECORD_SAMPLE:
	case RECORD_WINDOW:
		if (report_sample(report, record) || report_window(report, record))
			model_apply(&excerpt->part, record);
		break;
	case RECORD_SLOT:
	case RECORD_EVENT:
		model_apply(&excerpt->last, record);
		model_apply(&excerpt->part, record);
		break;
	case RECORD_EMPTY_WINDOW:
	case RECORD_SLOWEST_LIMIT:
	case RECORD_SAMPLING:
	case RECORD_SCOPE:
		model_apply(&excerpt->part, record);
		break;
	case RECORD_NAME:
	case RECORD_FRAME:
	case RECORD_LATE_NAME:
	case RECORD_INSTRUCTION:
	case RECORD_STACK:
		model_apply(&excerpt->part, record);
		/* The rows of a split may name sites, and those name these. */
		model_apply(&excerpt->last, record);
		break;
	case RECORD_SITE:
	case RECORD_SPLIT:
	case RECORD_SPLIT_ROW:
	case RECORD_SPLIT_COUNTS:
		model_apply(&excerpt->last, record);
		break;
	default:
		break;
	}
}

/* Returns false if the event is not counted for that process. */
static bool find_process_value(const struct task_query *query, int32_t pid,
			       const struct model_event *event, struct value *sum)
{
	bool any = false;

	VEC_EACH(process, query->entries) {
		const struct task_value found = process->pid == pid
							? task_query_value(query, process, event)
							: (struct task_value){ 0 };

		if (found.parts && any)
			value_add(sum, found.value);
		else if (found.parts)
			*sum = found.value;
		any |= found.parts != 0;
	}
	return any;
}

/* Returns why there is no value, or NULL. */
static const char *find_value(const struct excerpt *excerpt, const struct task_query *query,
			      int32_t pid, size_t id, struct value *value)
{
	const struct model_event *event = &excerpt->last.events.at[id];

	if (id >= excerpt->events)
		return "added later";
	if (!status_has_value(event->info.status))
		return status_name(event->info.status);
	if (!pid)
		*value = difference_value(&query->difference, event);
	else if (!find_process_value(query, pid, event, value))
		return "not by process";
	return status_has_value(value->status) ? NULL : status_name(value->status);
}

static void add_count(const struct excerpt *excerpt, const struct task_query *query, int32_t pid,
		      struct text_table *table, size_t id)
{
	const struct model_event *event = &excerpt->last.events.at[id];
	struct line *line = text_table_add_line(table, text_table_label(table, &event->info).text);
	struct value value = { 0 };
	const char *reason = find_value(excerpt, query, pid, id, &value);
	struct number cell = text_table_figure(table, &event->info, value.number);

	if (reason)
		TEXT_COPY(cell.text, reason);
	text_table_add_cell(table, cell);
	if (reason)
		return;
	if (event->info.unit[0])
		TEXT_APPEND(line->remark, " %s", TEXT_SAFE(event->info.unit));
	if (value.status != STATUS_COUNTED)
		TEXT_APPEND(line->remark, " (%s)", status_name(value.status));
	if (event->added_ns > excerpt->first.spans[SPAN_RUN].to_ns)
		TEXT_APPEND(line->remark, " (since %s)", number_duration(event->added_ns).text);
}

static const char *counts_obstacle(const struct excerpt *excerpt, const struct report *report)
{
	const struct model *model = report->model;
	bool by_process = task_counts_has_events(&model->task_counts),
	     has_process = by_process && excerpt->last.task_counts.threads.rows.len;

	VEC_EACH(slot, model->slots) {
		by_process |= slot->pid > 0;
		has_process |= slot->pid == report->selection->pid;
	}
	if (report->selection->pid && !by_process)
		return "they were not kept by process. Record with --per-process";
	if (report->selection->pid && !has_process)
		return "nothing was counted for a process with that id";
	if (excerpt->last.spans[SPAN_RUN].to_ns <= excerpt->first.spans[SPAN_RUN].to_ns)
		return "the range does not hold two readings. Record with -I for more of them";
	return NULL;
}

static void write_reason(const struct text_table *table, const char *missing, const char *reason)
{
	buffer_printf(table->to, "#\n# No %s: %s.\n", missing, reason);
}

/* Unlike its waits, the parts of a process's time come with its counts. */
static void write_process_time(const struct task_query *query, int32_t pid,
			       struct text_table *table)
{
	uint64_t parts[TIME_PARTS];

	VEC_EACH(process, query->entries) {
		if (process->pid != pid || !task_query_time(query, process, parts))
			continue;
		buffer_printf(table->to, "#\n# Where the time of the threads of %s went\n",
			      TEXT_SAFE(process->name));
		for (enum time_part part = 0; part < TIME_PARTS; part++) {
			text_table_add_line(table, time_part_name(part));
			text_table_add_cell(table, text_table_figure(table, NULL, parts[part]));
		}
		text_table_write(table, false);
	}
}

static void write_counts(const struct excerpt *excerpt, const struct report *report,
			 struct text_table *table)
{
	const struct model *model = report->model;
	const char *obstacle = counts_obstacle(excerpt, report);
	const struct task_request request = { TASKS_FROM_ENGINE | TASKS_FROM_COUNTERS,
					      TASKS_PROCESSES, .span = SPAN_RUN,
					      .baseline = &excerpt->first };
	struct task_query query;

	if (obstacle) {
		write_reason(table, "counts", obstacle);
		return;
	}
	buffer_printf(table->to, "#\n# Counts%s between the readings at %s s and %s s\n",
		      model->run.narrowed ? " inside the windows of --in," : "",
		      number_fixed(excerpt->first.spans[SPAN_RUN].to_ns / 1000, 6).text,
		      number_fixed(excerpt->last.spans[SPAN_RUN].to_ns / 1000, 6).text);
	query = task_query_make(&excerpt->last, request);
	for (size_t id = 0; id < model->events.len; id++)
		if (model_is_listed(&model->events.at[id]))
			add_count(excerpt, &query, report->selection->pid, table, id);
	text_table_write(table, false);
	if (report->selection->pid)
		write_process_time(&query, report->selection->pid, table);
	task_query_free(&query);
}

static void write_windows(const struct excerpt *excerpt, const struct report *report,
			  const struct text_table *table)
{
	const struct selection *selection = report->selection;
	const char *obstacle = report_rows_obstacle(report);
	struct model view = obstacle ? excerpt->part : *report->model;
	struct text_table narrowed = { .to = table->to, .layout = table->layout, .model = &view };
	struct window_table named = { 0 };
	bool left_out = false;

	VEC_EACH(row, report->model->windows.rows) {
		if (selection->window && !text_matches_safe(row->name, selection->window))
			continue;
		*VEC_PUSH(named.rows) = *row;
		left_out |= obstacle && (selection->pid || row->per_thread);
	}
	if (!obstacle)
		view.windows.rows = named.rows;
	else if (view.windows.rows.len)
		buffer_put(table->to, "#\n# Windows that lie wholly within the range follow.\n");
	else if (named.rows.len && !left_out)
		write_reason(table, "windows", "none lies wholly within the range");
	folding_write(&narrowed, 0, window_text_write);
	if (left_out)
		write_reason(table, view.windows.rows.len ? "other windows" : "windows", obstacle);
	VEC_FREE(named.rows);
}

static void write_split(const struct excerpt *excerpt, const struct report *report,
			const struct text_table *table, size_t number)
{
	const struct selection *selection = report->selection;
	const struct split *split = &report->model->splits.splits.at[number];
	const bool has_range = selection_has_range(selection);
	struct text_table narrowed = { .to = table->to,
				       .layout = table->layout,
				       .model = has_range ? &excerpt->last : report->model };
	struct split_request request = { SPAN_RUN, .baseline = has_range ? &excerpt->first : NULL };
	const char *obstacle = report_split_obstacle(report, split, &request.subject);

	if (!obstacle && has_range)
		obstacle = counts_obstacle(excerpt, report);
	if (!obstacle && number >= narrowed.model->splits.splits.len)
		obstacle = "the recording is damaged";
	buffer_put(table->to, "#\n");
	if (obstacle) {
		char text[2 * LINE_WIDTH];

		buffer_printf(table->to, "# No rows of %s\n",
			      split_tables_title(table, split).text);
		TEXT_FORMAT(text, "%s.", obstacle);
		text_table_prose(table, text);
		return;
	}
	narrowed.folding = folding_of_counts(table->layout->full);
	split_tables_write_one(&narrowed, &narrowed.model->splits.splits.at[number], request);
}

static void write_title(buffer *to, const struct report *report)
{
	const struct selection *selection = report->selection;

	buffer_put(to, "# Only");
	if (selection->pid)
		buffer_printf(to, " process %" PRId32, selection->pid);
	if (selection->window)
		buffer_printf(to, " inside '%s'", TEXT_SAFE(selection->window));
	if (selection->from_ns)
		buffer_printf(to, " from %s", number_duration(selection->from_ns).text);
	if (selection->to_ns != UINT64_MAX)
		buffer_printf(to, " up to %s", number_duration(selection->to_ns).text);
	buffer_printf(to, ", in a run of %s\n",
		      number_duration(model_span_ns(report->model, SPAN_RUN)).text);
}

/* With only a window in selection, its row has shown its time. */
static void write_time_obstacle(const struct report *report, const struct text_table *table)
{
	const struct time_table *time = &report->model->time;
	const char *obstacle = report_time_obstacle(report->selection);

	if (time_table_is_on(time) && obstacle)
		write_reason(table, report->selection->pid ? "waits" : "split of time", obstacle);
	else if (time->asked)
		text_table_prose(table, time->note);
}

void excerpt_write(const struct excerpt *excerpt, const struct report *report,
		   struct text_table *table)
{
	write_title(table->to, report);
	text_table_losses(table, "Lost in the whole run");
	/* A window's counts are those of its row. */
	if (!report->selection->window)
		write_counts(excerpt, report, table);
	write_windows(excerpt, report, table);
	for (size_t number = 0; number < report->model->splits.splits.len; number++)
		write_split(excerpt, report, table, number);
	write_time_obstacle(report, table);
	if (report->model->why.asked)
		write_reason(table, "causes", "they are kept only for the whole run");
	buffer_put(table->to, "\n");
}

void excerpt_free(struct excerpt *excerpt)
{
	model_free(&excerpt->part);
	model_free(&excerpt->first);
	model_free(&excerpt->last);
}
