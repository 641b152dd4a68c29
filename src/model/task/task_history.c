#include "model/task/task_history.h"

#include <string.h>
#include <sys/param.h>

#include "base/ids.h"
#include "base/text.h"
#include "model/task/task_query.h"

#define DROP_FIRST(vec, count)                                                                     \
	do {                                                                                       \
		(vec).len -= (count);                                                              \
		if (count)                                                                         \
			memmove((vec).at, (vec).at + (count), (vec).len * sizeof(*(vec).at));      \
	} while (0)

static void forget_oldest(struct task_history *history)
{
	size_t steps = 0, processes = 0, rates = 0;

	while (history->steps.len - steps > HISTORY_LENGTH ||
	       history->rates.len - rates > TASK_HISTORY_RATES_MAX) {
		processes += history->steps.at[steps].processes;
		rates += history->steps.at[steps++].rates;
	}
	DROP_FIRST(history->steps, steps);
	DROP_FIRST(history->processes, processes);
	DROP_FIRST(history->rates, rates);
}

static void add_process(struct model *model, const struct task_query *query,
			const struct task_entry *task, const id_set *events)
{
	struct task_history *history = &model->task_history;
	struct task_history_step *step = &history->steps.at[history->steps.len - 1];
	struct task_history_process process = { task->birth_ns, task->pid, 0, "" };

	VEC_EACH(id, *events) {
		const struct model_event *event = &model->events.at[*id];
		const uint64_t number = task_query_value(query, task, event).value.number;
		const double rate = model_rate(model, event, number, SPAN_REFRESH);

		if (rate <= 0)
			continue;
		*VEC_PUSH(history->rates) =
			(struct task_history_rate){ (uint32_t)*id, (float)rate };
		process.rates++;
	}
	if (!process.rates)
		return;
	TEXT_COPY(process.command, task->name);
	*VEC_PUSH(history->processes) = process;
	step->processes++;
	step->rates += process.rates;
}

/* The caller frees them. /proc has few figures, and its tasks cost work whether or not they ran. */
static id_set events_kept(const struct model *model, const struct task_query *query)
{
	const size_t most = query->source == TASKS_FROM_PROC ? 2 * TASK_FIGURES : SIZE_MAX;
	id_set ids = { 0 };

	for (size_t id = 0; id < model->events.len && ids.len < most; id++)
		if (task_query_has_event(query, &model->events.at[id]))
			ids_add(&ids, (int32_t)id);
	return ids;
}

void task_history_extend(struct model *model, bool scanned)
{
	struct task_query query;
	id_set events;

	if (!model->task_history.is_kept ||
	    scanned != (task_query_source(model, TASKS_OF_FOCUS) == TASKS_FROM_PROC))
		return;
	query = task_query_make(model, (struct task_request){ TASKS_OF_FOCUS, TASKS_PROCESSES,
							      TASKS_ACTIVE, SPAN_REFRESH, NULL });
	*VEC_PUSH(model->task_history.steps) = (struct task_history_step){ 0 };
	events = events_kept(model, &query);
	VEC_EACH(task, query.entries)
		add_process(model, &query, task, &events);
	VEC_FREE(events);
	task_query_free(&query);
	forget_oldest(&model->task_history);
}

/* Both histories end now. Where the whole run had no value, its processes have none either. */
static void clear_histories(struct model *model, const struct task_query *query)
{
	const size_t steps = model->task_history.steps.len;
	id_set ids = events_kept(model, query);

	VEC_EACH(event, model->events) {
		const bool kept = ids_contain(&ids, (int32_t)(event - model->events.at));
		const size_t length = kept ? MIN(steps, event->history_length) : 0;

		for (size_t i = 0; i < length; i++)
			event->history[i] =
				event->history[event->history_length - length + i] < 0 ? -1 : 0;
		event->history_length = length;
	}
	VEC_FREE(ids);
}

static void add_rate(struct model_event *event, size_t age, double rate)
{
	if (age < event->history_length && event->history[event->history_length - 1 - age] >= 0)
		event->history[event->history_length - 1 - age] += rate;
}

void task_history_narrow(struct model *model, const struct task_query *query)
{
	const struct task_history *history = &model->task_history;
	const struct task_history_process *process = history->processes.at;
	const struct task_history_rate *rates = history->rates.at;
	size_t age = history->steps.len;

	clear_histories(model, query);
	VEC_EACH(step, history->steps) {
		age--;
		for (size_t i = 0; i < step->processes; i++, rates += process++->rates) {
			if (!focus_admits(model, process->pid, process->birth_ns, process->command))
				continue;
			for (size_t k = 0; k < process->rates; k++)
				add_rate(&model->events.at[rates[k].event], age,
					 rates[k].per_second);
		}
	}
}

void task_history_unshare(struct task_history *history)
{
	VEC_UNSHARE(history->steps);
	VEC_UNSHARE(history->processes);
	VEC_UNSHARE(history->rates);
}

void task_history_free(struct task_history *history)
{
	VEC_FREE(history->steps);
	VEC_FREE(history->processes);
	VEC_FREE(history->rates);
}
