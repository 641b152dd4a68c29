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

	if (!scan || (figure == TASK_WAITED_NS && !scan->sample.has_waited))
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

		/* A process that is listed without threads has no scan, and counts as missed. */
		for (size_t i = task->threads > 0; i <= task->threads; i++) {
			if (add_scanned(query, &task[i], figure, &load.ns) || lists_old_threads)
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

	if (timed.ns >= 0)
		return timed;
	return part == PART_RUNNABLE && has_queued_time(&groups->query)
		       ? queued_load(groups, group)
		       : scanned_load(groups, group, figure);
}

struct task_load task_group_running(const struct task_groups *groups,
				    const struct task_group *group)
{
	const struct model_event *clock = exact_clock(&groups->query);

	return clock ? (struct task_load){ task_group_amount(groups, group, clock), false }
		     : best_load(groups, group, PART_RUNNING, TASK_CPU_NS);
}

struct task_load task_group_waiting(const struct task_groups *groups,
				    const struct task_group *group)
{
	return best_load(groups, group, PART_RUNNABLE, TASK_WAITED_NS);
}

struct task_load task_group_blocked(const struct task_groups *groups,
				    const struct task_group *group)
{
	return timed_load(groups, group, PART_BLOCKED);
}

bool task_group_split(const struct task_groups *groups, const struct task_group *group,
		      uint64_t parts[TIME_PARTS])
{
	const struct model *model = groups->query.difference.model;
	double running_ns = 0, waiting_ns = 0, threads = 0;

	if (task_group_time(groups, group, parts))
		return true;
	if (groups->query.request.span == SPAN_RUN || group->live < group->processes)
		return false;
	EACH_PROCESS(at, groups, group) {
		for (size_t i = at->process->threads > 0; i <= at->process->threads; i++) {
			const struct task *scan = at->process[i].scan;

			if (scan && scan->exited)
				continue;
			/* A thread that the scan before did not show has lived for an unknown time.
			 */
			if (!scan || !scan->sample.has_waited ||
			    scan->serial > model->tasks.old_serials)
				return false;
			running_ns += scan->rates[TASK_CPU_NS];
			waiting_ns += scan->rates[TASK_WAITED_NS];
			threads++;
		}
	}
	parts[PART_RUNNING] = (uint64_t)MIN(running_ns, threads * NS_PER_S);
	parts[PART_RUNNABLE] = (uint64_t)MIN(waiting_ns, threads * NS_PER_S);
	parts[PART_BLOCKED] = (uint64_t)MAX(threads * NS_PER_S - running_ns - waiting_ns, 0);
	return threads > 0;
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

/*
 * The machine's busy time, which includes the tasks that a pid namespace hides; per second unless
 * over SPAN_RUN. It is 0 if the counts cover less than the load does: some CPUs, or part of the
 * time.
 */
static double busy_time(const struct difference *totals, enum span span)
{
	const struct model *model = totals->model;
	const uint64_t open_ns = model->spans[span].open_to_ns - model->spans[span].open_from_ns;

	if (model->run.kind != TARGET_SYSTEM || open_ns < model_span_ns(model, span) / 100 * 99)
		return 0;
	return span == SPAN_RUN ? (double)load_busy_since(&model->load, &totals->baseline->load)
				: load_busy_rate(&model->load);
}

size_t task_groups_leaders(const struct task_groups *groups, const struct model_event *event,
			   struct task_leader *leaders, size_t most)
{
	const struct model *model = groups->query.difference.model;
	const enum span span = groups->query.request.span;
	const struct value total = span == SPAN_RUN
					   ? difference_value(&groups->query.difference, event)
					   : model_value(event, span);
	double whole = 0;
	size_t count = 0;

	if (!most || !task_query_has_event(&groups->query, event) ||
	    !status_has_value(total.status) || !total.number)
		return 0;
	TASK_GROUP_EACH(group, groups, groups->all.at) {
		const double amount = task_group_amount(groups, group, event);

		whole += MAX(amount, 0);
		if (amount <= 0 || (count == most && amount <= leaders[most - 1].share))
			continue;
		size_t place = count < most ? count++ : most - 1;

		for (; place && leaders[place - 1].share < amount; place--)
			leaders[place] = leaders[place - 1];
		leaders[place] = (struct task_leader){ task_group_label(group), amount };
	}
	/* The event's own total includes what no listed process had. */
	if (model_includes_idle(model, event))
		whole = MAX(whole, busy_time(&groups->query.difference, span));
	else
		whole = MAX(whole, span == SPAN_RUN ? (double)total.number
						    : model_rate(model, event, total.number, span));
	for (size_t i = 0; i < count; i++)
		leaders[i].share /= whole;
	return count;
}
