/* The CPUs of events whose PMU serves one type of core, or is shared by several cores. */
#include <limits.h>

#include "base/text.h"
#include "kernel/perf/plan.h"

#define CPUS "/sys/devices/system/cpu"

static struct cpu_mask online_cpus(const struct plan *plan)
{
	char folder[PATH_MAX];
	struct cpu_mask online;

	TEXT_FORMAT(folder, "%s" CPUS, plan->machine->root);
	cpu_mask_read(&online, folder, "online");
	return online;
}

/* Those on which the target may run. */
static struct cpu_mask wanted_cpus(const struct plan *plan)
{
	const struct cpu_mask online = online_cpus(plan);
	struct cpu_mask named = { 0 };

	if (plan->target->ids_kind != IDS_CPUS || !plan->target->ids.len)
		return online;
	VEC_EACH(cpu, plan->target->ids)
		cpu_mask_add(&named, *cpu);
	return online.count ? cpu_mask_common(&named, &online) : named;
}

/*
 * A shared PMU names one CPU for each core, cache, die or socket, but not which of those it means.
 * So it is the largest one around `reader` that holds no other of the `readers`.
 */
static struct cpu_mask sharers_of(const struct plan *plan, int reader,
				  const struct cpu_mask *readers)
{
	static const char *const units[] = {
		"topology/thread_siblings_list", "topology/cluster_cpus_list",
		"cache/index3/shared_cpu_list",  "topology/die_cpus_list",
		"topology/package_cpus_list",    "../online",
	};
	struct cpu_mask largest = { 0 }, unit;
	char folder[PATH_MAX];

	if (readers->count == 1)
		return online_cpus(plan);
	cpu_mask_add(&largest, reader);
	TEXT_FORMAT(folder, "%s" CPUS "/cpu%d", plan->machine->root, reader);
	for (size_t i = 0; i < ARRAY_LEN(units); i++)
		if (cpu_mask_read(&unit, folder, units[i]) && unit.count > largest.count &&
		    cpu_mask_common(&unit, readers).count == 1)
			largest = unit;
	return largest;
}

/* The drivers take any CPU that shares the PMU, and each must be counted only once. */
static void choose_readers(const struct plan *plan, struct event *event,
			   const struct cpu_mask *wanted)
{
	const struct cpu_mask online = online_cpus(plan), readers = event->cpus;
	struct cpu_mask chosen = { 0 };

	if (cpu_mask_covers(wanted, &online))
		return;
	CPU_MASK_EACH(reader, &readers) {
		const struct cpu_mask sharers = sharers_of(plan, reader, &readers);
		const struct cpu_mask common = cpu_mask_common(&sharers, wanted);

		if (!common.count)
			continue;
		cpu_mask_add(&chosen,
			     cpu_mask_has(wanted, reader) ? reader : cpu_mask_next(&common, 0));
		if (common.count < sharers.count)
			event_remark(&event->info,
				     "it also covers the other CPUs that share its PMU");
	}
	if (chosen.count)
		event->cpus = chosen;
	else
		event_mark(event, STATUS_UNSUPPORTED, "its PMU is read on CPUs %s: add one to -C",
			   cpu_mask_text(&readers).text);
}

void plan_choose_cpus(const struct plan *plan, struct event *event)
{
	if (!event->cpus.count)
		return;
	const struct cpu_mask wanted = wanted_cpus(plan);

	if (event->cpu_only) {
		choose_readers(plan, event, &wanted);
		return;
	}
	event->info.some_cores = plan->target->ids_kind != IDS_CPUS;
	if (wanted.count && !cpu_mask_common(&event->cpus, &wanted).count)
		event_mark(event, STATUS_UNSUPPORTED,
			   "the PMU of CPUs %s serves none of those that are counted",
			   cpu_mask_text(&event->cpus).text);
}

/* `served` are the CPUs on which it counts. */
static void judge_cores(const struct plan *plan, struct event *event, const struct cpu_mask *served)
{
	const struct cpu_mask wanted = wanted_cpus(plan);
	char remark[EVENT_NOTE_SIZE];

	if (wanted.count && cpu_mask_covers(served, &wanted)) {
		event->info.core_types = 0;
		event->info.some_cores = false;
		return;
	}
	event->info.some_cores = plan->target->ids_kind != IDS_CPUS;
	TEXT_FORMAT(remark, "counts only on CPUs %s", cpu_mask_text(served).text);
	event_remark(&event->info, remark);
}

/* A merged event is as good as the best of its parts, which follow it. */
static void judge_merged(const struct plan *plan, struct event *whole)
{
	const struct event *end = plan->events->at + plan->events->len, *best = whole + 1, *part;
	struct cpu_mask served = { 0 };
	size_t missing = 0;

	whole->info.core_types = 0;
	for (part = whole + 1; part < end && part->info.role == ROLE_PART; part++) {
		best = part->info.status < best->info.status ? part : best;
		missing += !status_has_value(part->info.status);
		if (!status_has_value(part->info.status))
			continue;
		whole->info.core_types |= part->info.core_types;
		CPU_MASK_EACH(cpu, &part->cpus)
			cpu_mask_add(&served, cpu);
	}
	event_mark(whole, best->info.status, "%s", best->info.note);
	if (whole->info.core_types)
		judge_cores(plan, whole, &served);
	else if (missing && status_has_value(whole->info.status))
		event_remark(&whole->info, "it leaves out the units that cannot count it");
}

void plan_judge_coverage(const struct plan *plan)
{
	VEC_EACH(event, *plan->events)
		if (event->merged)
			judge_merged(plan, event);
		else if (event->info.core_types && event->info.role != ROLE_PART &&
			 status_has_value(event->info.status))
			judge_cores(plan, event, &event->cpus);
}
