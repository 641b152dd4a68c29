#include "model/metric.h"

#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "event/ratio.h"
#include "model/topdown_share.h"

enum divisor {
	BY_WALL,
	BY_CPU_TIME,
	BY_EVENT,
	SHARE_OF_EVENT,
};

static const struct rule {
	const char *event;
	const char *unit, *tag;
	enum divisor divisor;
	int decimals;
} rules[] = {
	{ "task-clock", "CPUs utilized", "CPU", BY_WALL, 3 },
	{ "cpu-clock", "CPUs utilized", "CPU", BY_WALL, 3 },
	{ "cycles", "GHz", "GHz", BY_CPU_TIME, 3 },
	{ "instructions", "insn per cycle", "IPC", BY_EVENT, 2 },
	{ "branch-misses", "of all branches", "miss", SHARE_OF_EVENT, 2 },
	{ "cache-misses", "of all cache refs", "miss", SHARE_OF_EVENT, 3 },
	{ "stalled-cycles-frontend", "frontend cycles idle", "idle", SHARE_OF_EVENT, 2 },
	{ "stalled-cycles-backend", "backend cycles idle", "idle", SHARE_OF_EVENT, 2 },
	{ "L1-dcache-load-misses", "of all L1-dcache accesses", "miss", SHARE_OF_EVENT, 2 },
	{ "L1-icache-load-misses", "of all L1-icache accesses", "miss", SHARE_OF_EVENT, 2 },
	{ "LLC-load-misses", "of all LL-cache accesses", "miss", SHARE_OF_EVENT, 2 },
	{ "dTLB-load-misses", "of all dTLB cache accesses", "miss", SHARE_OF_EVENT, 2 },
	{ "iTLB-load-misses", "of all iTLB cache accesses", "miss", SHARE_OF_EVENT, 2 },
};

static const struct rule *rule_for(const struct event_info *info)
{
	for (size_t i = 0; i < ARRAY_LEN(rules); i++)
		if (text_equal(rules[i].event, info->canonical))
			return &rules[i];
	return NULL;
}

/* Whether both saw the same tasks for the same time. */
static bool share_a_span(const struct metric_basis *basis, const struct model_event *a,
			 const struct model_event *b)
{
	return !b->info.removed && text_equal(a->info.cgroup, b->info.cgroup) &&
	       (a->added_ns == b->added_ns || MAX(a->added_ns, b->added_ns) + basis->wall_ns <=
						      basis->model->spans[SPAN_RUN].to_ns);
}

/* A part's name starts with its PMU's. */
static bool count_alike(const struct event_info *a, const struct event_info *b)
{
	return a->role == b->role && a->modes == b->modes && a->core_types == b->core_types &&
	       (a->role != ROLE_PART || strncmp(a->name, b->name, strcspn(a->name, "/") + 1) == 0);
}

/* The clocks ignore modes, so any one will do, but they run on all cores. A NULL `base` asks for
 * one. */
static bool is_base(const struct event_info *event, const struct event_info *other,
		    const char *base)
{
	if (base)
		return text_equal(other->canonical, base) && count_alike(event, other);
	return !event->core_types && other->nanoseconds && other->kind == EVENT_SOFTWARE &&
	       (other->role == ROLE_SPLIT) == (event->role == ROLE_SPLIT);
}

/* 0 if there is none. */
static uint64_t base_value(const struct metric_basis *basis, const struct model_event *event,
			   const char *base)
{
	for (size_t id = 0; id < basis->model->events.len; id++) {
		const struct model_event *other = &basis->model->events.at[id];

		if (status_has_value(basis->values[id].status) &&
		    is_base(&event->info, &other->info, base) && share_a_span(basis, event, other))
			return basis->values[id].number;
	}
	return 0;
}

/* An event that was added on the way has seen only the time since. */
static uint64_t wall_time(const struct metric_basis *basis, const struct model_event *event)
{
	const uint64_t now_ns = basis->model->spans[SPAN_RUN].to_ns;

	if (!event->added_ns)
		return basis->wall_ns;
	return MIN(basis->wall_ns, now_ns - MIN(now_ns, event->added_ns));
}

static struct metric rate(double per_second)
{
	static const char *const units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	size_t unit = 0;

	for (; per_second > 1000 && unit + 1 < ARRAY_LEN(units); unit++)
		per_second /= 1000;
	return (struct metric){ .value = per_second, .unit = units[unit], .decimals = 3 };
}

/* With SMT, the kernel has both threads count the core's cycles, and halves their scale of 4. */
static bool is_of_whole_core(enum topdown_event which, const struct event_info *info)
{
	return which == TOPDOWN_RECOVERY_BUBBLES && info->scale == 2;
}

static bool compute_topdown(const struct metric_basis *basis, const struct model_event *subject,
			    struct metric *metric)
{
	const struct model *model = basis->model;
	const char *name = subject->info.canonical;
	const bool whole_cores = model_is_of_cpus(model) && !basis->splits_cores &&
				 !focus_is_set(&model->focus) && !subject->info.cgroup[0] &&
				 subject->info.role != ROLE_SPLIT;
	struct topdown_counts counts = { 0 };
	struct topdown_share share;

	for (size_t id = 0; id < model->events.len; id++) {
		const struct model_event *other = &model->events.at[id];
		const struct event_info *info = &other->info;
		const enum topdown_event which = topdown_event_of(info->canonical);

		if (which == TOPDOWN_EVENTS || counts.known[which] ||
		    !count_alike(&subject->info, info) || !share_a_span(basis, subject, other) ||
		    (strchr(name, '/') &&
		     strncmp(name, info->canonical, strcspn(name, "/") + 1) != 0))
			continue;
		counts.listed[which] = true;
		counts.known[which] = status_has_value(basis->values[id].status) &&
				      (whole_cores || !is_of_whole_core(which, info));
		counts.slots[which] =
			(double)basis->values[id].number * (info->scale > 0 ? info->scale : 1);
	}
	if (!topdown_share_of(&counts, topdown_event_of(name), &share))
		return false;
	*metric =
		(struct metric){ 100 * share.fraction, share.title, share.tag, 1, true, share.key };
	return true;
}

bool metric_compute(const struct metric_basis *basis, size_t event, struct metric *metric)
{
	const struct model_event *subject = &basis->model->events.at[event];
	const struct rule *rule;
	uint64_t divisor;
	double ratio;

	/* A tool event is a time, and nanoseconds for each second on a CPU are no rate. */
	if (!status_has_value(basis->values[event].status) || subject->info.kind == EVENT_TOOL ||
	    subject->info.level)
		return false;
	if (topdown_event_of(subject->info.canonical) < TOPDOWN_TOTAL_SLOTS)
		return compute_topdown(basis, subject, metric);
	rule = rule_for(&subject->info);
	divisor = rule && rule->divisor == BY_WALL
			  ? wall_time(basis, subject)
			  : base_value(basis, subject, ratio_base(subject->info.canonical));
	if (!divisor)
		return false;
	ratio = (double)basis->values[event].number / (double)divisor;
	if (!rule) {
		*metric = rate(ratio * NS_PER_S *
			       (subject->info.scale > 0 ? subject->info.scale : 1));
		return true;
	}
	*metric = (struct metric){
		ratio, rule->unit, rule->tag, rule->decimals, rule->divisor == SHARE_OF_EVENT, NULL
	};
	if (metric->percent)
		metric->value *= 100;
	return true;
}
