#include "model/focus.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "model/task/processes.h"
#include "model/task/task_query.h"

enum {
	ANCESTORS_MAX = 256, /* a recording may have a process that is its own ancestor */
	COMM_LENGTH = 15,
};

static bool is_named_process(const struct task_match *match, int32_t pid, uint64_t birth_ns)
{
	const uint64_t apart_ns = MAX(birth_ns, match->birth_ns) - MIN(birth_ns, match->birth_ns);

	return pid == match->pid &&
	       (!birth_ns || !match->birth_ns || apart_ns < TASK_BIRTH_STEP_NS);
}

static bool is_in_family(const struct model *model, int32_t pid, uint64_t birth_ns)
{
	const struct task_match *match = &model->focus.tasks;

	for (int depth = 0; depth < ANCESTORS_MAX && pid; depth++) {
		struct process process;

		if (is_named_process(match, pid, birth_ns))
			return true;
		if (!match->descendants || !processes_find(model, pid, birth_ns, &process))
			return false;
		pid = process.parent;
		birth_ns = process.parent_birth_ns;
	}
	return false;
}

static bool is_in_cgroup(const struct model *model, int32_t pid, uint64_t birth_ns)
{
	const char *wanted = model->focus.tasks.cgroup;
	const size_t length = text_equal(wanted, "/") ? 0 : strlen(wanted);
	struct process process;

	return processes_find(model, pid, birth_ns, &process) && *process.cgroup &&
	       strncmp(process.cgroup, wanted, length) == 0 &&
	       (!process.cgroup[length] || process.cgroup[length] == '/');
}

bool focus_admits(const struct model *model, int32_t pid, uint64_t birth_ns, const char *command)
{
	const struct task_match *match = &model->focus.tasks;

	return (!*match->command || strncmp(command, match->command, COMM_LENGTH) == 0) &&
	       (!match->pid || is_in_family(model, pid, birth_ns)) &&
	       (!*match->cgroup || is_in_cgroup(model, pid, birth_ns));
}

static void withhold(struct model_event *event, const char *reason)
{
	event->info.status = STATUS_UNSUPPORTED;
	TEXT_COPY(event->info.note, reason);
	event->history_length = 0;
}

/* Leaves the event one cell, in the slot that focus_narrow() has added for the purpose. */
static void set_counts(const struct model *model, struct model_event *event, uint64_t total,
		       uint64_t latest)
{
	const struct value whole = model_value(event, SPAN_RUN);
	const uint64_t enabled_ns = whole.enabled_ns;
	const struct count to = { total, enabled_ns, enabled_ns };

	if (status_has_value(event->info.status))
		event->info.status = (uint8_t)whole.status;
	event->info.slot_first = (uint32_t)model->slots.len - 1;
	event->info.slot_count = 1;
	event->cells.len = 1;
	event->cells.at[0] = (struct cell){ 0 };
	for (enum span span = 0; span < SPANS; span++)
		event->cells.at[0].spans[span].to = to;
	event->cells.at[0].spans[SPAN_REFRESH].from.value = total - MIN(latest, total);
}

/* The sum over the tasks of the query. Returns false if the event is not counted by task. */
static bool sum_tasks(const struct task_query *query, const struct model_event *event,
		      uint64_t *sum)
{
	*sum = 0;
	VEC_EACH(task, query->entries) {
		const struct task_value part = task_query_value(query, task, event);

		if (!part.parts)
			return false;
		*sum += part.value.number;
	}
	return query->source != TASKS_FROM_ENGINE || event->by_task;
}

/* A counter on each thread is read through its slot, so the other slots are only emptied. */
static void keep_slots(const struct task_query *query, struct model_event *event)
{
	struct cell *kept = alloc_array(event->cells.len, sizeof(*kept));

	VEC_EACH(task, query->entries)
		for (size_t i = 0; i < task->parts; i++) {
			const size_t cell = task->slots[i] - event->info.slot_first;

			if (cell < event->cells.len)
				kept[cell] = event->cells.at[cell];
		}
	memcpy(event->cells.at, kept, event->cells.len * sizeof(*kept));
	free(kept);
}

static void narrow_to_tasks(struct model *model)
{
	struct task_request request = { TASKS_FROM_ENGINE | TASKS_FROM_COUNTERS | TASKS_FROM_PROC,
					TASKS_PROCESSES, TASKS_ALL, SPAN_RUN, NULL };
	struct task_query totals = task_query_make(model, request), latest;

	request.span = SPAN_REFRESH;
	latest = task_query_make(model, request);
	task_history_narrow(model);
	VEC_EACH(event, model->events) {
		uint64_t total, last;

		event->in_window = (struct window_value){ .absent = true };
		if (!status_has_value(event->info.status))
			continue;
		if (totals.source == TASKS_FROM_COUNTERS && event->info.kind != EVENT_TOOL)
			keep_slots(&totals, event);
		else if (sum_tasks(&totals, event, &total) && sum_tasks(&latest, event, &last))
			set_counts(model, event, total, last);
		else
			withhold(event, "it is not counted by task");
	}
	task_query_free(&totals);
	task_query_free(&latest);
	if (model->run.kind > TARGET_THREADS)
		model->run.kind = TARGET_PROCESSES;
}

static void take_row_history(const struct model *model, struct model_event *event,
			     const struct window_row *row, size_t series)
{
	event->history_length = row_history_length(model, row);
	for (size_t age = 0; age < event->history_length; age++)
		event->history[event->history_length - 1 - age] =
			row_history_rate(model, row, series, age);
}

/* In a replay, the row may be still to come. */
static void narrow_to_window(struct model *model, const struct window_row *row)
{
	for (size_t id = 0; id < model->events.len; id++) {
		struct model_event *event = &model->events.at[id];
		const struct window_column *column = row ? window_column(row, id) : NULL;
		const size_t series = ROW_SERIES_EVENTS + id;

		if (!status_has_value(event->info.status))
			continue;
		event->history_length = 0;
		event->in_window = (struct window_value){ .absent = true };
		if (!row) {
			set_counts(model, event, 0, 0);
		} else if (!column) {
			withhold(event, "it is not counted in this window");
		} else {
			set_counts(model, event, column->histogram.total + column->unfinished,
				   row_history_value(model, row, series, 0));
			take_row_history(model, event, row, series);
		}
	}
}

void focus_narrow(struct model *narrowed, const struct model *whole, const struct focus *focus)
{
	*narrowed = *whole;
	narrowed->focus = *focus;
	VEC_UNSHARE(narrowed->slots);
	VEC_UNSHARE(narrowed->events);
	VEC_EACH(event, narrowed->events) {
		VEC_UNSHARE(event->cells);
		event->has_whole &= !focus_is_set(focus);
	}
	if (!focus_is_set(focus))
		return;
	*VEC_PUSH(narrowed->slots) = SLOT_WHOLE_TARGET;
	/* The causes of counts are those of the whole run. */
	narrowed->why.asked = false;
	if (!focus->window)
		narrow_to_tasks(narrowed);
	else
		narrow_to_window(narrowed, focus->window <= whole->windows.rows.len
						   ? &whole->windows.rows.at[focus->window - 1]
						   : NULL);
}

void focus_release(struct model *narrowed)
{
	VEC_EACH(event, narrowed->events)
		VEC_FREE(event->cells);
	VEC_FREE(narrowed->events);
	VEC_FREE(narrowed->slots);
	*narrowed = (struct model){ 0 };
}

struct intern focus_thread_names(const struct model *model)
{
	struct intern names = { 0 };
	struct task_query query;

	if (!task_match_is_set(&model->focus.tasks))
		return names;
	query = task_query_make(model, (struct task_request){ TASKS_FROM_ANY, TASKS_THREADS,
							      TASKS_ALL, SPAN_RUN, NULL });
	VEC_EACH(thread, query.entries)
		intern_add(&names, thread->name, strnlen(thread->name, COMM_LENGTH));
	task_query_free(&query);
	return names;
}

bool focus_admits_name(const struct model *model, const struct intern *names, const char *name)
{
	uint32_t number;

	return !task_match_is_set(&model->focus.tasks) ||
	       intern_find(names, name, strnlen(name, COMM_LENGTH), &number);
}
