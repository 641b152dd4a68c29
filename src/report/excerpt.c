#include "report/excerpt.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "model/losses.h"
#include "output/window_text.h"

#define HEAD_WORDS (sizeof(struct task_count_head) / sizeof(uint64_t))

static void free_mark(struct excerpt_mark *mark)
{
	VEC_FREE(mark->counts);
	VEC_FREE(mark->process);
}

static void take_task_counts(struct excerpt *excerpt, const struct report *report,
			     const struct record_task_counts *record)
{
	VEC_RESIZE(excerpt->now.process, report->model->events.len);
	for (size_t i = 0; i < record->events; i++)
		excerpt->now.process.at[record->words[i]].kept = true;
	for (size_t at = record->events; at < RECORD_ITEMS(record, words);
	     at += HEAD_WORDS + record->events) {
		struct task_count_head head;

		memcpy(&head, &record->words[at], sizeof(head));
		if (head.pid != report->focus->pid)
			continue;
		excerpt->has_process = true;
		for (size_t i = 0; i < record->events; i++)
			excerpt->now.process.at[record->words[i]].value +=
				record->words[at + HEAD_WORDS + i];
	}
}

/* Counts are known only at readings, so they cover the range from its first one to its last. */
static void take_reading(struct excerpt *excerpt, const struct focus *focus,
			 const struct record_reading *record)
{
	struct excerpt_mark *mark =
		excerpt->has_first || !focus->from_ns ? &excerpt->last : &excerpt->first;

	if (record->head.time_ns < focus->from_ns || record->head.time_ns > focus->to_ns)
		return;
	excerpt->has_first = true;
	free_mark(mark);
	*mark = excerpt->now;
	mark->time_ns = record->head.time_ns;
	VEC_UNSHARE(mark->process);
	VEC_RESIZE(mark->counts, RECORD_ITEMS(record, counts));
	memcpy(mark->counts.at, record->counts, mark->counts.len * sizeof(struct count));
}

void excerpt_take(struct excerpt *excerpt, const struct report *report, const struct record *record)
{
	switch (record->type) {
	case RECORD_READING:
		take_reading(excerpt, report->focus, (const void *)record);
		break;
	case RECORD_TASK_COUNTS:
		if (report->focus->pid)
			take_task_counts(excerpt, report, (const void *)record);
		break;
	case RECORD_SAMPLE:
	case RECORD_WINDOW:
		if (report_sample(report, record) || report_window(report, record))
			model_apply(&excerpt->part, record);
		break;
	case RECORD_SLOT:
	case RECORD_EVENT:
	case RECORD_EMPTY_WINDOW:
	case RECORD_SAMPLING:
	case RECORD_SYMBOL:
	case RECORD_SCOPE:
		model_apply(&excerpt->part, record);
		break;
	default:
		break;
	}
}

static struct count count_at(const struct excerpt_mark *mark, size_t cell)
{
	return cell < mark->counts.len ? mark->counts.at[cell] : (struct count){ 0 };
}

/* Over the event's cells, which start at `first`: all of them, or those of that process. */
static bool sum_cells(const struct excerpt *excerpt, const struct model *model,
		      const struct model_event *event, size_t first, int32_t pid, struct value *sum)
{
	bool any = false;

	for (size_t i = 0; i < event->cells.len; i++) {
		const struct value value = model_interpret(
			&event->info, count_since(count_at(&excerpt->last, first + i),
						  count_at(&excerpt->first, first + i)));

		if (pid && model->slots.at[event->info.slot_first + i].pid != pid)
			continue;
		if (any)
			value_add(sum, value);
		else
			*sum = value;
		any = true;
	}
	return any;
}

static uint64_t task_count_of(const struct excerpt *excerpt, size_t id)
{
	return (id < excerpt->last.process.len ? excerpt->last.process.at[id].value : 0) -
	       (id < excerpt->first.process.len ? excerpt->first.process.at[id].value : 0);
}

/* An event that has no task counts of its own is the sum of its parts. */
static uint64_t sum_task_counts(const struct excerpt *excerpt, const struct model *model, size_t id)
{
	uint64_t sum = 0;

	if (id < excerpt->now.process.len && excerpt->now.process.at[id].kept)
		return task_count_of(excerpt, id);
	for (size_t part = id + 1; part < model->events.len; part++)
		if (model->events.at[part].info.role == ROLE_PART &&
		    model->events.at[part].info.parent == id)
			sum += task_count_of(excerpt, part);
	return sum;
}

/* Returns why there is no value, or NULL. */
static const char *find_value(const struct excerpt *excerpt, const struct report *report, size_t id,
			      size_t first_cell, struct value *value)
{
	const struct model_event *event = &report->model->events.at[id];
	const int32_t pid = report->focus->pid;
	const bool by_task = pid && event->by_task && excerpt->has_process;

	if (first_cell >= excerpt->last.counts.len)
		return "added later";
	if (!status_has_value(event->info.status))
		return status_name(event->info.status);
	if ((pid && event->info.kind == EVENT_TOOL) ||
	    !sum_cells(excerpt, report->model, event, first_cell, by_task ? 0 : pid, value))
		return "not by process";
	if (by_task)
		*value = model_interpret(
			&event->info, (struct count){ sum_task_counts(excerpt, report->model, id),
						      value->enabled_ns, value->running_ns });
	return status_has_value(value->status) ? NULL : status_name(value->status);
}

static void add_count(const struct excerpt *excerpt, const struct report *report,
		      struct text_table *table, size_t id, size_t first_cell)
{
	const struct model_event *event = &report->model->events.at[id];
	struct line *line = text_table_add_line(table, text_table_label(table, &event->info).text);
	struct value value = { 0 };
	const char *reason = find_value(excerpt, report, id, first_cell, &value);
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
	if (event->added_ns > excerpt->first.time_ns)
		TEXT_APPEND(line->remark, " (since %s)", number_duration(event->added_ns).text);
}

static const char *counts_obstacle(const struct excerpt *excerpt, const struct report *report)
{
	const struct model *model = report->model;
	bool by_process = model->task_counts.columns, has_process = excerpt->has_process;

	VEC_EACH(slot, model->slots) {
		by_process |= slot->pid > 0;
		has_process |= slot->pid == report->focus->pid;
	}
	if (report->focus->pid && !by_process)
		return "they were not kept by process. Record with --per-process";
	if (report->focus->pid && !has_process)
		return "nothing was counted for a process with that id";
	if (excerpt->last.time_ns <= excerpt->first.time_ns)
		return "the range does not hold two readings. Record with -I for more of them";
	return NULL;
}

static void write_reason(const struct text_table *table, const char *missing, const char *reason)
{
	buffer_printf(table->to, "#\n# No %s: %s.\n", missing, reason);
}

static void write_counts(const struct excerpt *excerpt, const struct report *report,
			 struct text_table *table)
{
	const struct model *model = report->model;
	const char *obstacle = counts_obstacle(excerpt, report);

	if (obstacle) {
		write_reason(table, "counts", obstacle);
		return;
	}
	buffer_printf(table->to, "#\n# Counts%s between the readings at %s s and %s s\n",
		      model->run.narrowed ? " inside the windows of --in," : "",
		      number_fixed(excerpt->first.time_ns / 1000, 6).text,
		      number_fixed(excerpt->last.time_ns / 1000, 6).text);
	for (size_t id = 0, cell = 0; id < model->events.len;
	     cell += model->events.at[id++].cells.len)
		if (model_is_listed(&model->events.at[id]))
			add_count(excerpt, report, table, id, cell);
	text_table_write(table, false);
}

static void write_windows(const struct excerpt *excerpt, const struct report *report,
			  const struct text_table *table)
{
	const struct focus *focus = report->focus;
	const char *obstacle = report_rows_obstacle(report);
	struct model view = obstacle ? excerpt->part : *report->model;
	struct text_table narrowed = { table->to, table->layout, &view, { 0 }, { 0 } };
	struct window_table named = { 0 };
	bool left_out = false;

	VEC_EACH(row, report->model->windows.rows) {
		if (focus->window && !text_equal(row->name, focus->window))
			continue;
		*VEC_PUSH(named.rows) = *row;
		left_out |= obstacle && (focus->pid || row->per_thread);
	}
	if (!obstacle)
		view.windows.rows = named.rows;
	else if (view.windows.rows.len)
		buffer_put(table->to, "#\n# Windows that lie wholly within the range follow.\n");
	else if (named.rows.len && !left_out)
		write_reason(table, "windows", "none lies wholly within the range");
	window_text_write(&narrowed, 0);
	if (left_out)
		write_reason(table, view.windows.rows.len ? "other windows" : "windows", obstacle);
	VEC_FREE(named.rows);
}

static void write_title(buffer *to, const struct report *report)
{
	const struct focus *focus = report->focus;

	buffer_put(to, "# Only");
	if (focus->pid)
		buffer_printf(to, " process %" PRId32, focus->pid);
	if (focus->window)
		buffer_printf(to, " inside '%s'", TEXT_SAFE(focus->window));
	if (focus->from_ns)
		buffer_printf(to, " from %s", number_duration(focus->from_ns).text);
	if (focus->to_ns != UINT64_MAX)
		buffer_printf(to, " up to %s", number_duration(focus->to_ns).text);
	buffer_printf(to, ", in a run of %s\n",
		      number_duration(model_span_ns(report->model, SPAN_RUN)).text);
}

void excerpt_write(const struct excerpt *excerpt, const struct report *report,
		   struct text_table *table)
{
	write_title(table->to, report);
	for (size_t kind = 0; kind < LOSS_KINDS; kind++) {
		const struct loss loss = losses_get(&report->model->lost, kind);

		if (loss.count)
			buffer_printf(table->to, "# The whole run lost %s: %" PRIu64 "\n",
				      loss.what, loss.count);
	}
	/* A window's counts are those of its row. */
	if (!report->focus->window)
		write_counts(excerpt, report, table);
	write_windows(excerpt, report, table);
	if (report->model->why.asked)
		write_reason(table, "causes", "they are kept only for the whole run");
	buffer_put(table->to, "\n");
}

void excerpt_free(struct excerpt *excerpt)
{
	model_free(&excerpt->part);
	free_mark(&excerpt->now);
	free_mark(&excerpt->first);
	free_mark(&excerpt->last);
}
