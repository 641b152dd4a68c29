#include "capture/sample/profile_events.h"

#include <errno.h>
#include <string.h>

#include "capture/sample/sample_match.h"
#include "kernel/host/cpu.h"
#include "kernel/host/procfs.h"
#include "kernel/host/thread_scan.h"
#include "kernel/perf/attach.h"
#include "kernel/symbol/address_space.h"

static struct perf_event_attr for_target(const struct profile_events *opened,
					 struct perf_event_attr attr)
{
	const bool held = opened->target->ids_kind == IDS_HELD;

	target_pass_on(opened->target, &attr);
	attr.disabled = attr.enable_on_exec = held;
	return attr;
}

/* Even threads that are not sampled may map code for those that are. */
static int add_mappings(struct profile_events *opened, const struct ring *ring, pid_t tid)
{
	struct perf_event_attr attr = for_target(opened, perf_dummy());

	address_spaces_subscribe(&attr);
	attr.inherit = tid >= 0;
	return ring_set_add(&opened->ring_set, NULL, attr, ring, tid);
}

static int add_sampler(struct profile_events *opened, const struct event *part, uint32_t event,
		       const struct ring *ring, pid_t tid)
{
	struct ring_set *set = &opened->ring_set;
	struct perf_event_attr attr = for_target(opened, part->attr);
	int fd;

	attr.sample_type |= sample_match_fields(&opened->target->match);
	fd = ring_set_add_gated(set, part, attr, ring, tid);
	if (fd >= 0 && attr.sample_type & PERF_SAMPLE_ID)
		*VEC_PUSH(opened->ids) =
			(struct sampler_id){ set->writers.at[set->writers.len - 1].id, event };
	if (fd < 0)
		opened->failed = part;
	return fd >= 0 && opened->engine ? engine_tag_samples(opened->engine, &part->attr, fd) : fd;
}

static int add_samplers(struct profile_events *opened, const struct ring *ring, pid_t tid)
{
	int code = 0;

	for (uint32_t event = 0; event < opened->plan->sampled.len; event++)
		VEC_EACH(part, opened->plan->sampled.at[event].parts)
			if (code >= 0 && event_serves(part, ring->cpu))
				code = add_sampler(opened, part, event, ring, tid);
	return code;
}

static int add_tags(struct profile_events *opened, const struct ring *ring)
{
	const struct perf_event_attr output = { .type = PERF_TYPE_SOFTWARE,
						.config = PERF_COUNT_SW_BPF_OUTPUT,
						.sample_period = 1,
						.sample_type = RING_SET_SAMPLE | PERF_SAMPLE_RAW };
	const int fd = ring_set_add(&opened->ring_set, NULL, output, ring, -1);

	return fd < 0 ? fd : engine_send_tags(opened->engine, ring->cpu, fd);
}

/* A CPU that is not sampled still tells of mappings, since a process may move from there. */
static int open_writers(void *context, const struct ring *ring, pid_t tid)
{
	struct profile_events *opened = context;
	const struct target *target = opened->target;
	int code = tid < 0 && opened->engine ? add_tags(opened, ring) : 0;

	if (code < 0 || (tid < 0 && target->ids_kind != IDS_CPUS))
		return code;
	if (target->ids_kind != IDS_THREADS)
		code = add_mappings(opened, ring, tid);
	if (code >= 0 && (tid >= 0 || ids_contain(&target->ids, ring->cpu)))
		code = add_samplers(opened, ring, tid);
	return code;
}

/* A thread that slips through costs names at worst, so this needs none of attach()'s care. */
static void follow_other_threads(struct profile_events *opened)
{
	id_set tids = { 0 };

	thread_scan_processes_of(&opened->target->ids, &opened->processes);
	VEC_EACH(pid, opened->processes)
		procfs_threads(*pid, &tids);
	VEC_EACH(tid, tids)
		VEC_EACH(ring, opened->ring_set.rings.each)
			add_mappings(opened, ring, *tid);
	VEC_FREE(tids);
}

static int open_rings(struct profile_events *opened, struct error *error)
{
	id_set cpus = cpu_present();
	const int code = ring_set_open(&opened->ring_set, &cpus,
				       profile_plan_ring_bytes(opened->plan, cpus.len), error);

	VEC_FREE(cpus);
	return code ?: profile_plan_fit(opened->plan, opened->ring_set.rings.data_size, error);
}

int profile_events_open(struct profile_events *opened, bool on, bool *settled, struct error *error)
{
	const struct target *target = opened->target;
	struct ring_set *set = &opened->ring_set;
	int code;

	*set = (struct ring_set){ .opener = open_writers, .context = opened, .off = !on };
	*settled = true;
	opened->failed = opened->plan->sampled.at[0].parts.at;
	if ((code = open_rings(opened, error)))
		return code;
	code = ring_set_add_task(set, -1);
	if (!code && target->ids_kind == IDS_HELD)
		code = ring_set_add_task(set, target->ids.at[0]);
	else if (!code && target->ids_kind != IDS_CPUS &&
		 (code = attach_ring_set(target, set, 2, settled, error)))
		return code;
	if (code)
		return error_set(error, -code, "cannot sample %s: %s", opened->failed->info.name,
				 strerror(-code));
	if (target->ids_kind == IDS_THREADS)
		follow_other_threads(opened);
	return 0;
}

/* The counters hold the same tracepoint, so this is not its slow last close. */
void profile_events_close(struct profile_events *opened)
{
	ring_set_close(&opened->ring_set, false);
	VEC_FREE(opened->processes);
	VEC_FREE(opened->ids);
}

uint32_t profile_events_identify(struct profile_events *opened, uint64_t id)
{
	size_t low = 0;
	uint32_t event;

	pthread_mutex_lock(&opened->ring_set.writers_lock);
	for (size_t high = opened->ids.len; high - low > 1;) {
		const size_t middle = (low + high) / 2;

		*(opened->ids.at[middle].id <= id ? &low : &high) = middle;
	}
	event = opened->ids.at[low].event;
	pthread_mutex_unlock(&opened->ring_set.writers_lock);
	return event;
}
