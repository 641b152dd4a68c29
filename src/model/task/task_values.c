/* The values of the tasks that a query lists, from whichever source answered it. */
#include <string.h>
#include <sys/param.h>

#include "model/task/task_query.h"

static struct task_value engine_value(const struct task_query *query, const struct task_entry *task,
				      const struct model_event *event)
{
	const struct model *model = query->difference.model;
	const struct value total = query->totals[event - model->events.at];
	const enum span span = query->request.span;
	struct task_value result = { .value = total, .parts = 1 };
	/* The engine's counters never take turns, whatever that of the total did. */
	struct count count = { 0, total.enabled_ns, total.enabled_ns };

	if (!status_has_value(event->info.status))
		return result;
	if (!event->by_task)
		return task->tid || task_match_is_set(&model->focus.tasks)
			       ? (struct task_value){ 0 }
			       : result;
	if (task->counts) {
		const struct task_count_cell cell =
			task_count_cell(task->counts, event->task_count_column);
		const struct task_count_set *set = task->is_thread ? &model->task_counts.threads
								   : &model->task_counts.processes;

		count.value = span == SPAN_RUN ? difference_task_count(&query->difference, set,
								       task->counts, event)
					       : cell.spans[span];
		result.before = cell.spans[SPAN_RUN] - count.value;
	}
	/* The task may never have been on the cores that have the event. */
	if (event->info.core_types && !count.value)
		count.running_ns = 0;
	result.value = model_interpret(&event->info, count);
	return result;
}

static struct task_value counter_value(const struct task_query *query,
				       const struct task_entry *task,
				       const struct model_event *event)
{
	const enum span span = query->request.span;
	struct task_value result = { 0 };

	/* evtop measures a tool event itself, for the whole run. */
	for (size_t i = 0; i < task->parts && event->info.kind != EVENT_TOOL; i++) {
		const size_t cell = task->slots[i] - event->info.slot_first;
		struct value value;

		if (cell >= event->cells.len ||
		    !model_cell_exists(query->difference.model, event, cell))
			continue;
		value = span == SPAN_RUN ? difference_cell_value(&query->difference, event, cell)
					 : model_cell_value(event, cell, span);
		if (result.parts++)
			value_add(&result.value, value);
		else
			result.value = value;
		result.before += event->cells.at[cell].spans[span].from.value;
	}
	return result;
}

/* PROCESS_TOTALS if the kernel keeps that figure only by thread. */
static enum process_total total_for(enum task_figure figure)
{
	return figure == TASK_CPU_NS         ? TOTAL_CPU_NS
	       : figure == TASK_MINOR_FAULTS ? TOTAL_MINOR_FAULTS
	       : figure == TASK_MAJOR_FAULTS ? TOTAL_MAJOR_FAULTS
					     : PROCESS_TOTALS;
}

static uint64_t total_of_run(const struct task_query *query, const struct task *leader,
			     enum process_total total)
{
	const struct task *old =
		tasks_find_same(&query->difference.baseline->tasks, &leader->sample);
	const uint64_t now = leader->sample.totals[total];

	return now - MIN(now, old ? old->sample.totals[total] : 0);
}

static double total_of_span(const struct task_query *query, const struct task_entry *task,
			    enum process_total total)
{
	if (!task->totals || total == PROCESS_TOTALS)
		return -1;
	if (query->request.span == SPAN_RUN)
		return (double)total_of_run(query, task->totals, total);
	return task_query_has_scan_rates(query) ? task->totals->total_rates[total] : -1;
}

double task_query_total(const struct task_query *query, const struct task_entry *task,
			enum task_figure figure)
{
	return total_of_span(query, task, total_for(figure));
}

bool task_query_lost_threads(const struct task_query *query, const struct task_entry *task)
{
	return total_of_span(query, task, TOTAL_EXITED_CPU_NS) > 0;
}

uint64_t task_query_figure(const struct task_query *query, const struct task_entry *task,
			   enum task_figure figure)
{
	uint64_t sum = 0;

	if (task->totals && total_for(figure) != PROCESS_TOTALS)
		return total_of_run(query, task->totals, total_for(figure));
	for (size_t i = 0; i < task->parts; i++)
		sum += difference_task_figure(&query->difference, &task->scans[i], figure);
	return sum;
}

bool task_query_has_scan_rates(const struct task_query *query)
{
	const struct model *model = query->difference.model;

	return model->tasks.scans > (model->run.kind != TARGET_COMMAND);
}

static unsigned figures_of(const struct task_query *query, const struct model_event *event)
{
	return query->figures[event - query->difference.model->events.at];
}

static double scanned_rate(const struct task_query *query, const struct task_entry *task,
			   const struct model_event *event)
{
	const unsigned figures = figures_of(query, event);
	double sum = 0;

	if (!figures || !task->parts || !task_query_has_scan_rates(query))
		return -1;
	for (enum task_figure figure = 0; figure < TASK_FIGURES; figure++) {
		if (!(figures >> figure & 1))
			continue;
		if (task->totals && total_for(figure) != PROCESS_TOTALS)
			sum += task->totals->total_rates[total_for(figure)];
		else
			for (size_t i = 0; i < task->parts; i++)
				sum += task->scans[i].rates[figure];
	}
	return sum;
}

static struct task_value scanned_value(const struct task_query *query,
				       const struct task_entry *task,
				       const struct model_event *event)
{
	const enum span span = query->request.span;
	const unsigned figures = figures_of(query, event);
	struct task_value result = { .parts = figures && task->parts,
				     .at_least = figures >> TASK_VOLUNTARY & 1 &&
						 task_query_lost_threads(query, task) };

	if (span == SPAN_RUN) {
		for (enum task_figure figure = 0; figure < TASK_FIGURES; figure++)
			if (figures >> figure & 1)
				result.value.number += task_query_figure(query, task, figure);
		return result;
	}
	const double rate = scanned_rate(query, task, event);
	const double rate_of_one = model_rate(query->difference.model, event, 1, span);

	if (rate < 0 || rate_of_one <= 0)
		return (struct task_value){ 0 };
	result.value.number = (uint64_t)MIN(rate / rate_of_one + 0.5, (double)INT64_MAX);
	return result;
}

bool task_query_has_event(const struct task_query *query, const struct model_event *event)
{
	if (query->source == TASKS_FROM_PROC)
		return figures_of(query, event);
	if (query->source == TASKS_FROM_COUNTERS)
		return event->info.kind != EVENT_TOOL && status_has_value(event->info.status);
	return event->by_task;
}

struct task_value task_query_value(const struct task_query *query, const struct task_entry *task,
				   const struct model_event *event)
{
	if (query->source == TASKS_FROM_ENGINE)
		return engine_value(query, task, event);
	if (query->source == TASKS_FROM_PROC)
		return scanned_value(query, task, event);
	return query->source == TASKS_FROM_COUNTERS ? counter_value(query, task, event)
						    : (struct task_value){ 0 };
}

double task_query_rate(const struct task_query *query, const struct task_entry *task,
		       const struct model_event *event)
{
	if (query->source == TASKS_FROM_PROC)
		return scanned_rate(query, task, event);
	const struct task_value value = task_query_value(query, task, event);

	return value.parts && status_has_value(value.value.status)
		       ? model_rate(query->difference.model, event, value.value.number,
				    query->request.span)
		       : -1;
}

bool task_query_time(const struct task_query *query, const struct task_entry *task,
		     uint64_t parts[TIME_PARTS])
{
	const struct task_count_table *table = &query->difference.model->task_counts;
	const struct task_count_set *set = task->is_thread ? &table->threads : &table->processes;
	const enum span span = query->request.span;
	const struct task_count *counts =
		query->source & (TASKS_FROM_ENGINE | TASKS_FROM_TIME)
			? task->counts
			: task_counts_find_born(set, task->pid, task->tid, task->birth_ns);

	memset(parts, 0, TIME_PARTS * sizeof(*parts));
	if (!table->time_column || !counts)
		return false;
	for (enum time_part part = 0; part < TIME_PARTS; part++)
		parts[part] = span == SPAN_RUN
				      ? difference_task_time(&query->difference, set, counts, part)
				      : task_count_cell(counts, table->time_column - 1 + part)
						.spans[span];
	return true;
}
