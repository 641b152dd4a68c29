#include "model/task/task_leaders.h"

#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"

/* Two looks at /proc, or the machine's load and the tasks' clocks, differ by this much anyway. */
#define SKEW_SHARE 0.05
/* The machine's busy time comes in ticks of 10 ms. */
#define LEAST_UNSEEN_NS (30 * NS_PER_MS)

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

/* What the event had beyond the amount that is `listed`, in the unit of task_group_amount(). */
static double unseen_amount(const struct task_query *query, const struct model_event *event,
			    uint64_t total, double listed)
{
	const struct model *model = query->difference.model;
	const enum span span = query->request.span;
	const double span_ns = (double)model_span_ns(model, span);
	double unseen;

	/* A focus's count is the sum of its tasks. */
	if (task_match_is_set(&model->focus.tasks))
		return 0;
	if (model_includes_idle(model, event)) {
		unseen = busy_time(&query->difference, span) - listed;
		const double ns = span == SPAN_RUN ? unseen : unseen * span_ns / NS_PER_S;

		return ns > MAX(LEAST_UNSEEN_NS, SKEW_SHARE * span_ns) ? unseen : 0;
	}
	unseen =
		(span == SPAN_RUN ? (double)total : model_rate(model, event, total, span)) - listed;
	return unseen > listed * (query->source == TASKS_FROM_PROC ? SKEW_SHARE : 1e-9) ? unseen
											: 0;
}

/* An idle CPU has events too, though no busy time. */
static const char *unseen_name(const struct task_query *query, const struct model_event *event)
{
	const struct model *model = query->difference.model;
	const bool has_cpus = model->run.kind == TARGET_SYSTEM || model->run.kind == TARGET_CPUS;

	return has_cpus && event->info.source != SOURCE_PROC && !event->info.nanoseconds
		       ? "(idle/unseen)"
		       : "(unseen)";
}

/* Processes that are not grouped may share a name, but then seldom a script or a source file. */
static void name_processes(const struct model *model, struct task_leader *leaders, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct task_entry *task = leaders[i].group ? leaders[i].group->process : NULL;
		struct task_label label = { "" };
		struct process details;

		if (!task)
			continue;
		processes_find(model, task->pid, task->process_birth_ns, &details);
		const char *path = process_source_file(details.command_line);

		if (path) {
			const size_t length = strcspn(path, " ");
			const char *slash = memrchr(path, '/', length);
			const char *name = slash ? slash + 1 : path;

			TEXT_FORMAT(label.text, "%.*s", (int)(path + length - name), name);
		}
		for (size_t before = 0; path && before < i; before++)
			path = text_equal(leaders[before].label.text, label.text) ? NULL : path;
		if (path)
			leaders[i].label = label;
		else
			TEXT_APPEND(leaders[i].label.text, " %d", task->pid);
	}
}

/* Returns the new count. The last one drops out if there is no room. */
static size_t insert(struct task_leader *leaders, size_t count, size_t most,
		     struct task_leader leader)
{
	size_t place = count < most ? count++ : most - 1;

	for (; place && leaders[place - 1].share < leader.share; place--)
		leaders[place] = leaders[place - 1];
	leaders[place] = leader;
	return count;
}

size_t task_groups_leaders(const struct task_groups *groups, const struct model_event *event,
			   struct task_leader *leaders, size_t most)
{
	const struct task_query *query = &groups->query;
	const enum span span = query->request.span;
	const struct value total = span == SPAN_RUN ? difference_value(&query->difference, event)
						    : model_value(event, span);
	double listed = 0;
	size_t count = 0;

	if (!most || groups->all_exited || !task_query_has_event(query, event) ||
	    !status_has_value(total.status) || !total.number ||
	    (span != SPAN_RUN && query->source == TASKS_FROM_PROC &&
	     !task_query_has_scan_rates(query)))
		return 0;
	TASK_GROUP_EACH(group, groups, groups->all.at) {
		const double amount = task_group_amount(groups, group, event);

		listed += MAX(amount, 0);
		if (amount > 0 && (count < most || amount > leaders[most - 1].share))
			count = insert(
				leaders, count, most,
				(struct task_leader){ task_group_label(group), amount, group });
	}
	struct task_leader unseen = { .share = unseen_amount(query, event, total.number, listed) };

	TEXT_COPY(unseen.label.text, unseen_name(query, event));
	/* It follows the first command, which a narrow screen must still have room for. */
	if (unseen.share > (count ? leaders[0].share : 0))
		count = count ? 1 + (most > 1 ? insert(leaders + 1, count - 1, most - 1, unseen)
					      : 0)
			      : insert(leaders, 0, most, unseen);
	for (size_t i = 0; i < count; i++)
		leaders[i].share /= listed + unseen.share;
	name_processes(query->difference.model, leaders, count);
	return count;
}
