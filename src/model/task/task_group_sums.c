/* The sums of a group. They are taken when asked for, since a screen shows few of the groups. */
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "model/task/task_groups.h"

/* /proc has missed a part of a group if that part had more than this share of its CPU time. */
#define MISSED_SHARE 0.05

/* Walks the processes in and below `top`. Start with an `at` of NULL. */
static const struct task_group *next_process(const struct task_groups *groups,
					     const struct task_group *top,
					     const struct task_group *at)
{
	/* The caller may hold a copy. */
	if (top->first_child)
		top = &groups->all.at[task_group_first(groups, top)->parent];
	do {
		if (!at) {
			at = top;
		} else if (at->first_child) {
			at = task_group_first(groups, at);
		} else {
			while (at != top && !at->next)
				at = &groups->all.at[at->parent];
			at = at == top ? NULL : task_group_next(groups, at);
		}
	} while (at && !at->process);
	return at;
}

#define EACH_PROCESS(at, groups, top)                                                              \
	for (const struct task_group *(at) = NULL; ((at) = next_process(groups, top, at));)

struct task_value task_group_value(const struct task_groups *groups, const struct task_group *group,
				   const struct model_event *event)
{
	struct task_value sum = { 0 };

	EACH_PROCESS(at, groups, group) {
		const struct task_value value =
			task_query_value(&groups->query, at->process, event);

		/* The tasks share the event's counter, so they have one status. */
		if (sum.parts)
			sum.value.number += value.value.number;
		else
			sum.value = value.value;
		sum.before += value.before;
		sum.parts += value.parts;
		sum.at_least |= value.at_least;
	}
	return sum;
}

double task_group_rate(const struct task_groups *groups, const struct task_group *group,
		       const struct model_event *event)
{
	double sum = -1;

	EACH_PROCESS(at, groups, group) {
		const double rate = task_query_rate(&groups->query, at->process, event);

		if (rate >= 0)
			sum = MAX(sum, 0) + rate;
	}
	return sum;
}

bool task_group_time(const struct task_groups *groups, const struct task_group *group,
		     uint64_t parts[TIME_PARTS])
{
	bool any = false;

	memset(parts, 0, TIME_PARTS * sizeof(*parts));
	if (!groups->query.difference.model->task_counts.time_column)
		return false;
	EACH_PROCESS(at, groups, group) {
		uint64_t more[TIME_PARTS];

		any |= task_query_time(&groups->query, at->process, more);
		for (enum time_part part = 0; part < TIME_PARTS; part++)
			parts[part] += more[part];
	}
	return any;
}

/* The engine's clock, which misses no process, or NULL. */
static const struct model_event *exact_clock(const struct task_query *query)
{
	VEC_EACH(event, query->difference.model->events)
		if (query->source == TASKS_FROM_ENGINE && event->by_task &&
		    model_is_listed(event) && event->info.kind == EVENT_SOFTWARE &&
		    event->info.nanoseconds && !event->added_ns)
			return event;
	return NULL;
}

double task_group_amount(const struct task_groups *groups, const struct task_group *group,
			 const struct model_event *event)
{
	if (groups->query.request.span != SPAN_RUN)
		return task_group_rate(groups, group, event);
	const struct task_value value = task_group_value(groups, group, event);

	return value.parts && status_has_value(value.value.status) ? (double)value.value.number
								   : -1;
}

/* Adds a thread's figure from /proc, and returns whether that is all of it. */
static bool add_scanned(const struct task_query *query, const struct task_entry *thread,
			enum task_figure figure, double *sum)
{
	const struct task *scan = thread->scan;

	if (!scan || (figure == TASK_WAITED_NS && !scan->sample.has_waited) ||
	    (figure == TASK_DISK_BYTES && !scan->sample.has_disk && !scan->sample.figures[figure]))
		return false;
	if (query->request.span == SPAN_RUN)
		*sum = MAX(*sum, 0) +
		       (double)difference_task_figure(&query->difference, scan, figure);
	else if (!scan->exited && task_query_has_scan_rates(query))
		*sum = MAX(*sum, 0) + scan->rates[figure];
	return !scan->exited && !thread->exited;
}

static struct task_load scanned_load(const struct task_groups *groups,
				     const struct task_group *group, enum task_figure figure)
{
	const struct task_query *query = &groups->query;
	const struct model_event *clock = exact_clock(query);
	const bool lists_old_threads =
		query->source == TASKS_FROM_PROC && query->request.span != SPAN_RUN;
	struct task_load load = { -1, false };
	double missed = 0;

	EACH_PROCESS(at, groups, group) {
		const struct task_entry *task = at->process;
		const double total = task_query_total(query, task, figure);

		if (total >= 0) {
			load.amount = MAX(load.amount, 0) + total;
			load.at_least |= task->exited;
			missed +=
				clock && task->exited
					? (double)task_query_value(query, task, clock).value.number
					: 0;
			continue;
		}
		load.at_least |= !clock && task_query_lost_threads(query, task);
		/* A process that is listed without threads has no scan, and counts as missed. */
		for (size_t i = task->threads > 0; i <= task->threads; i++) {
			if (add_scanned(query, &task[i], figure, &load.amount) || lists_old_threads)
				continue;
			load.at_least = true;
			if (clock)
				missed += (double)task_query_value(query, &task[i], clock)
						  .value.number;
		}
	}
	if (clock && load.at_least)
		load.at_least =
			missed >
			MISSED_SHARE * (double)task_group_value(groups, group, clock).value.number;
	return load;
}

static struct task_load timed_load(const struct task_groups *groups, const struct task_group *group,
				   enum time_part part)
{
	const struct model *model = groups->query.difference.model;
	const enum span span = groups->query.request.span;
	uint64_t parts[TIME_PARTS];

	if (!time_table_is_on(&model->time) || !model_span_ns(model, span) ||
	    !task_group_time(groups, group, parts))
		return (struct task_load){ -1, false };
	const double seconds = span == SPAN_RUN ? 1 : (double)model_span_ns(model, span) / NS_PER_S;
	const uint64_t from_ns = span == SPAN_RUN ? 0 : model->spans[span].from_ns;

	return (struct task_load){ (double)parts[part] / seconds, model->time.since_ns > from_ns };
}

/* The engine tells of waits only beside a clock. */
static bool has_queued_time(const struct task_query *query)
{
	const struct model *model = query->difference.model;

	return model->task_counts.queued_column && exact_clock(query) &&
	       model_span_ns(model, query->request.span);
}

static struct task_load queued_load(const struct task_groups *groups,
				    const struct task_group *group)
{
	const struct difference *difference = &groups->query.difference;
	const struct task_count_table *table = &difference->model->task_counts;
	const enum span span = groups->query.request.span;
	double ns = 0;

	EACH_PROCESS(at, groups, group) {
		const struct task_entry *task = at->process;

		if (!task->tid)
			return (struct task_load){ -1, false };
		if (task->counts && span == SPAN_RUN)
			ns += (double)difference_task_queued(
				difference, task->is_thread ? &table->threads : &table->processes,
				task->counts);
		else if (task->counts)
			ns += (double)task_count_cell(task->counts, table->queued_column - 1)
				      .spans[span];
	}
	if (span != SPAN_RUN)
		ns *= NS_PER_S / (double)model_span_ns(difference->model, span);
	return (struct task_load){ ns, false };
}

static struct task_load best_load(const struct task_groups *groups, const struct task_group *group,
				  enum time_part part, enum task_figure figure)
{
	const struct task_load timed = timed_load(groups, group, part);

	if (timed.amount >= 0)
		return timed;
	return part == PART_RUNNABLE && has_queued_time(&groups->query)
		       ? queued_load(groups, group)
		       : scanned_load(groups, group, figure);
}

/* The kernel adds a wait when it ends, and tasks are not all read at one moment. */
static struct task_load cap_at_threads(const struct task_groups *groups,
				       const struct task_group *group, struct task_load load)
{
	double threads = 0;

	if (groups->query.request.span == SPAN_RUN || load.amount <= NS_PER_S)
		return load;
	EACH_PROCESS(at, groups, group) {
		if (!at->process->tid || task_query_lost_threads(&groups->query, at->process))
			return load;
		threads += MAX(at->process->threads, 1);
	}
	load.amount = MIN(load.amount, threads * NS_PER_S);
	return load;
}

struct task_load task_group_running(const struct task_groups *groups,
				    const struct task_group *group)
{
	const struct model_event *clock = exact_clock(&groups->query);

	return cap_at_threads(
		groups, group,
		clock ? (struct task_load){ task_group_amount(groups, group, clock), false }
		      : best_load(groups, group, PART_RUNNING, TASK_CPU_NS));
}

struct task_load task_group_waiting(const struct task_groups *groups,
				    const struct task_group *group)
{
	return cap_at_threads(groups, group,
			      best_load(groups, group, PART_RUNNABLE, TASK_WAITED_NS));
}

struct task_load task_group_blocked(const struct task_groups *groups,
				    const struct task_group *group)
{
	struct task_load load = timed_load(groups, group, PART_BLOCKED);
	uint64_t parts[TIME_PARTS];
	double whole = 0;

	if (load.amount <= 0 || groups->query.request.span == SPAN_RUN)
		return load;
	task_group_time(groups, group, parts);
	for (enum time_part part = 0; part < TIME_PARTS; part++)
		whole += (double)parts[part];
	return (struct task_load){ (double)parts[PART_BLOCKED] / whole * NS_PER_S, false };
}

struct task_load task_group_disk(const struct task_groups *groups, const struct task_group *group)
{
	return scanned_load(groups, group, TASK_DISK_BYTES);
}

const char *task_group_user(const struct task_groups *groups, const struct task_group *group)
{
	const char *user = "";

	EACH_PROCESS(at, groups, group) {
		struct process details;

		processes_find(groups->query.difference.model, at->process->pid,
			       at->process->process_birth_ns, &details);
		if (at == group)
			return details.user;
		if (*user && *details.user && !text_equal(user, details.user))
			return "";
		user = *user ? user : details.user;
	}
	return user;
}
