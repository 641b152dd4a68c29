#include "capture/sample/profile_events.h"

#include <errno.h>
#include <string.h>

#include "capture/sample/sample_match.h"
#include "kernel/host/cpu.h"
#include "kernel/host/procfs.h"
#include "kernel/host/thread_scan.h"
#include "kernel/perf/attach.h"
#include "kernel/symbol/address_space.h"

enum {
	/* A fixed period may sample a million hits a second. */
	FLOOD_BYTES = 4 << 20,
	ALL_BYTES_MAX = 32 << 20,
};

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

static int add_samplers(struct profile_events *opened, const struct ring *ring, pid_t tid)
{
	int code = 0;

	VEC_EACH(event, *opened->events) {
		if (code < 0 || !event_serves(event, ring->cpu))
			continue;
		struct perf_event_attr attr = for_target(opened, event->attr);

		attr.sample_type |= sample_match_fields(&opened->target->match);
		code = ring_set_add_gated(&opened->ring_set, event, attr, ring, tid);
		if (code >= 0 && opened->engine)
			code = engine_tag_samples(opened->engine, &event->attr, code);
	}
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
	size_t bytes = opened->events->at[0].attr.freq ? RING_FULL_BYTES : FLOOD_BYTES;
	int code;

	while (bytes > RING_FULL_BYTES && bytes * cpus.len > ALL_BYTES_MAX)
		bytes /= 2;
	code = ring_set_open(&opened->ring_set, &cpus, bytes, error);
	VEC_FREE(cpus);
	return code;
}

int profile_events_open(struct profile_events *opened, bool on, bool *settled, struct error *error)
{
	const struct target *target = opened->target;
	struct ring_set *set = &opened->ring_set;
	int code;

	*set = (struct ring_set){ .opener = open_writers, .context = opened, .off = !on };
	*settled = true;
	if ((code = open_rings(opened, error)))
		return code;
	code = ring_set_add_task(set, -1);
	if (!code && target->ids_kind == IDS_HELD)
		code = ring_set_add_task(set, target->ids.at[0]);
	else if (!code && target->ids_kind != IDS_CPUS &&
		 (code = attach_ring_set(target, set, 2, settled, error)))
		return code;
	if (code)
		return error_set(error, -code, "cannot sample %s: %s",
				 opened->events->at[0].info.name, strerror(-code));
	if (target->ids_kind == IDS_THREADS)
		follow_other_threads(opened);
	return 0;
}

/* The counters hold the same tracepoint, so this is not its slow last close. */
void profile_events_close(struct profile_events *opened)
{
	ring_set_close(&opened->ring_set, false);
	VEC_FREE(opened->processes);
}
