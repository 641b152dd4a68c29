/* Reads a counter set from perf, switch records and /proc, and combines what they give. */
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "capture/count/counter_set.h"
#include "event/builtin.h"
#include "kernel/host/procfs.h"

static uint64_t tool_value(enum tool_event tool, const struct launch *launch, uint64_t now_ns)
{
	struct proc_stat stat = { 0 };

	if (tool == TOOL_DURATION)
		return now_ns;
	if (launch->reaped)
		return clock_from_timeval(tool == TOOL_USER_TIME ? launch->usage.ru_utime
								 : launch->usage.ru_stime);
	procfs_stat(launch->pid, 0, &stat);
	return tool == TOOL_USER_TIME ? stat.user_ns + stat.child_user_ns
				      : stat.system_ns + stat.child_system_ns;
}

/* The parts of an event on one task take turns, as it moves between core types; others add up. */
static void merge_part(struct count *whole, struct count part, bool on_task)
{
	const uint64_t enabled_ns = MAX(whole->enabled_ns, part.enabled_ns);

	count_add(whole, part);
	if (on_task)
		whole->enabled_ns = enabled_ns;
}

/*
 * The parts are read one after another while the task runs on, which leaves a gap of microseconds.
 * The times are cumulative, so a share of them alone would hide turns that begin late in a run.
 */
static void discount_reading_gap(struct count *counts, size_t slots)
{
	for (struct count *count = counts; count < counts + slots; count++)
		if (count->running_ns >=
		    count->enabled_ns - MIN(count->enabled_ns / 1000, NS_PER_MS))
			count->enabled_ns = count->running_ns;
}

/*
 * A task's counter on one CPU is also "enabled" while the task runs on another. What is really
 * lost to multiplexing shows only in the sum over all CPUs. The readings are not simultaneous, so
 * a small gap is no sign of it.
 */
static void discount_other_cpus(const struct event *event, struct count *counts, size_t cpus)
{
	uint64_t enabled_ns = 0, running_ns = 0;
	double factor = 1;

	for (size_t i = 0; i < cpus; i++) {
		enabled_ns = MAX(enabled_ns, counts[i].enabled_ns);
		running_ns += counts[i].running_ns;
	}
	if (!event_is_software(event) && running_ns < enabled_ns - enabled_ns / 100) {
		if (!running_ns)
			return;
		factor = (double)enabled_ns / (double)running_ns;
	}
	for (size_t i = 0; i < cpus; i++)
		counts[i].enabled_ns = factor == 1
					       ? counts[i].running_ns
					       : (uint64_t)((double)counts[i].running_ns * factor);
}

static void take_figures(struct counter_set *set, enum event_source source, uint64_t now_ns)
{
	const size_t slots = set->slots.len;

	for (size_t i = 0; i < set->events.len; i++)
		for (size_t slot = 0; set->events.at[i].info.source == source && slot < slots;
		     slot++)
			set->counts[i * slots + slot] =
				(struct count){ fallback_value(&set->events.at[i],
							       &set->figures[slot]),
						now_ns, now_ns };
	memset(set->figures, 0, slots * sizeof(*set->figures));
}

static void read_switches(struct counter_set *set, uint64_t now_ns)
{
	switch_records_drain(&set->switches);
	VEC_EACH(count, set->switches.counts)
		for (size_t i = 0; i < FIGURES; i++)
			set->figures[count->slot].of[i] += count->figures.of[i];
	take_figures(set, SOURCE_SWITCH_RECORDS, now_ns);
	VEC_EACH(event, set->events)
		if (set->switches.lost && event->info.source == SOURCE_SWITCH_RECORDS)
			event_mark(
				event, STATUS_SCALED,
				"estimated: some of the kernel's switch records were lost. Use sudo for an exact count");
}

/* The margin covers the faults before the exec, which only rusage has. */
static void compare_with_rusage(struct event *event, uint64_t faults, const struct rusage *usage)
{
	const uint64_t charged = (uint64_t)(usage->ru_minflt + usage->ru_majflt);

	if (event->info.source == SOURCE_PERF && event->info.status == STATUS_COUNTED &&
	    !event->info.modes && charged > faults + faults / 10 + 500)
		event_remark(
			&event->info,
			"time(1) reports more: it includes pages mapped with no trap, as by "
			"MAP_POPULATE or mlock, and setuid children, which perf cannot follow");
}

void counter_set_add_cpu(struct counter_set *set, int cpu)
{
	char remark[64];

	if (set->target.ids_kind != IDS_CPUS || !ids_contain(&set->cpus, cpu) ||
	    counters_reopen(&set->counters, cpu, ids_position(&set->cpus, cpu)))
		return;
	TEXT_FORMAT(remark, "CPU %d was offline for a time", cpu);
	VEC_EACH(event, set->events)
		if (event_needs_counter(event))
			event_remark(&event->info, remark);
}

/* For where the kernel does not announce CPUs. A cgroup's counters stall whenever it is idle. */
static void reopen_stalled(struct counter_set *set)
{
	bool always_runs = false;

	VEC_EACH(event, set->events)
		always_runs |= event_needs_counter(event) && !event->info.cgroup[0] &&
			       !event->cpus.count && !event->info.removed;
	for (size_t i = 0; always_runs && i < set->counters.places.len; i++)
		if (set->counters.places.at[i].stalled)
			counter_set_add_cpu(set, set->counters.places.at[i].place.cpu);
}

void counter_set_read(struct counter_set *set, const struct launch *launch, uint64_t now_ns)
{
	const bool on_task = set->target.ids_kind != IDS_CPUS;
	const size_t slots = set->slots.len;

	memset(set->counts, 0, set->events.len * slots * sizeof(*set->counts));
	counters_read(&set->counters, set->counts, slots);
	if (!on_task)
		reopen_stalled(set);
	if (set->switches.counts.len)
		read_switches(set, now_ns);
	if (set->usage.needs) {
		proc_usage_read(&set->usage, launch, set->figures);
		take_figures(set, SOURCE_PROC, now_ns);
	}
	/* Backwards, so that parts come before the event that they make up. */
	for (size_t i = set->events.len; i-- > 0;) {
		const struct event *event = &set->events.at[i];
		struct count *counts = &set->counts[i * slots];

		if (event->info.kind == EVENT_TOOL && status_has_value(event->info.status))
			*counts = (struct count){ tool_value((enum tool_event)event->attr.config,
							     launch, now_ns),
						  now_ns, now_ns };
		else if (event->info.role == ROLE_PART)
			for (size_t slot = 0; slot < slots; slot++)
				merge_part(&set->counts[event->info.parent * slots + slot],
					   counts[slot], on_task);
		else if (on_task && set->cpus.len && event->info.source == SOURCE_PERF)
			discount_other_cpus(event, counts, slots);
		else if (on_task && event->merged)
			discount_reading_gap(counts, slots);
		else if (launch->reaped && set->target.ids_kind == IDS_HELD &&
			 set->target.inherit && event_is(event, PERF_COUNT_SW_PAGE_FAULTS))
			compare_with_rusage(&set->events.at[i], counts->value, &launch->usage);
	}
}
