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

static bool is_in_family(const struct model *model, int32_t pid, uint64_t birth_ns)
{
	const struct task_match *match = &model->focus.tasks;

	for (int depth = 0; depth < ANCESTORS_MAX && pid; depth++) {
		struct process process;

		if (pid == match->pid && task_births_agree(birth_ns, match->birth_ns))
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
	struct process process;

	return processes_find(model, pid, birth_ns, &process) &&
	       task_match_has_cgroup(&model->focus.tasks, process.cgroup);
}

bool focus_admits(const struct model *model, int32_t pid, uint64_t birth_ns, const char *command)
{
	const struct task_match *match = &model->focus.tasks;

	return task_match_has_command(match, command) &&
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

static uint64_t sum_tasks(const struct task_query *query, const struct model_event *event)
{
	uint64_t sum = 0;

	VEC_EACH(task, query->entries)
		sum += task_query_value(query, task, event).value.number;
	return sum;
}

/* The whole run's figure came from elsewhere, and what was said of it does not hold for these. */
static void attribute_to_proc(struct model_event *event)
{
	event->info.source = SOURCE_PROC;
	event->info.status = STATUS_COUNTED;
	TEXT_COPY(
		event->info.note,
		"from /proc, which ignores the gate and misses tasks that start and end between two intervals");
}

static void narrow_to_tasks(struct model *model)
{
	struct task_request request = { TASKS_OF_FOCUS, TASKS_PROCESSES, TASKS_ALL, SPAN_RUN,
					NULL };
	struct task_query totals = task_query_make(model, request), latest;

	request.span = SPAN_REFRESH;
	latest = task_query_make(model, request);
	task_history_narrow(model, &latest);
	VEC_EACH(event, model->events) {
		event->in_window = (struct window_value){ .absent = true };
		if (!status_has_value(event->info.status))
			continue;
		if (!task_query_has_event(&totals, event)) {
			withhold(event, "it is not counted by task");
			continue;
		}
		set_counts(model, event, sum_tasks(&totals, event), sum_tasks(&latest, event));
		if (totals.source == TASKS_FROM_PROC)
			attribute_to_proc(event);
	}
	task_query_free(&totals);
	task_query_free(&latest);
	if (model->run.kind > TARGET_THREADS)
		model->run.kind = TARGET_PROCESSES;
}

enum focus_shortfall focus_shortfall(const struct model *model)
{
	const struct task_match *match = &model->focus.tasks;
	const bool is_group = !match->pid || match->descendants;

	if (!task_match_is_set(match))
		return FOCUS_EXACT;
	if (task_query_source(model, TASKS_OF_FOCUS) == TASKS_FROM_PROC)
		return is_group ? FOCUS_GROUP_FROM_PROC : FOCUS_FROM_PROC;
	return is_group && model->task_counts.processes.folded ? FOCUS_FOLDED : FOCUS_EXACT;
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
		event->has_whole &= !task_match_is_set(&focus->tasks);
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
