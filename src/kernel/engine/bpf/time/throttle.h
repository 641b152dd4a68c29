/* Tells a cgroup's CPU quota from a neighbour: the scheduler's sum of waits for a CPU holds both.
 */
#pragma once

#include "kernel/engine/bpf/time/run_queue.h"

/* These follow a quota on any cgroup above the queue too. */
struct cfs_rq___limited {
	__u64 throttled_clock_pelt;      /* when it was last throttled */
	__u64 throttled_clock_pelt_time; /* for how long in all, up to the last release */
	int throttle_count;
} RELOCATED;

static __always_inline const struct cfs_rq___limited *limited_queue(const struct task_struct *task)
{
	const struct cfs_rq___limited *queue = (const void *)task->se.cfs_rq;

	return bpf_core_field_exists(queue->throttled_clock_pelt_time) ? queue : NULL;
}

/* For a task that begins to wait for a CPU. */
static __always_inline void note_throttle(struct engine_throttle *throttle,
					  const struct task_struct *task)
{
	const struct cfs_rq___limited *queue = limited_queue(task);

	if (queue)
		*throttle =
			(struct engine_throttle){ (__u64)queue, queue->throttled_clock_pelt_time,
						  queue->throttle_count != 0 };
}

/* How much of the wait that ends now was the quota's. */
static __always_inline __u64 throttled_part(const struct engine_throttle *throttle,
					    const struct task_struct *task, __u64 waited_ns)
{
	const struct cfs_rq___limited *queue = limited_queue(task);

	if (!queue)
		return 0;
	if (ONCE(throttle->queue) == (__u64)queue)
		return least_of(waited_ns,
				since(queue->throttled_clock_pelt_time, throttle->throttled_ns));
	/* It has changed CPUs, and each has its own sum. */
	if (throttle->was_throttled)
		return waited_ns;
	const __u64 ago_ns = run_queue_of(task)->clock_pelt - queue->throttled_clock_pelt;

	return queue->throttled_clock_pelt_time && ago_ns <= waited_ns ? ago_ns : 0;
}
