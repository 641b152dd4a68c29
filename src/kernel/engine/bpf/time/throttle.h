/*
 * Tells a cgroup's CPU quota from a neighbour: the scheduler's sum of waits for a CPU holds both.
 * Each cgroup's queue on each CPU sums the time for which a quota, its own or an ancestor's, has
 * held it back. A task's share is what that grew by while the task waited there.
 */
#pragma once

#include "kernel/engine/bpf/time/run_queue.h"

struct cfs_rq___limited;

struct task_group___arrayed {
	struct cfs_rq___limited **cfs_rq; /* for each CPU */
} RELOCATED;

/* Each pair is the start of the present throttling, and the sum up to the last release. */
struct cfs_rq___limited {
	struct rq *rq;
	struct task_group___arrayed *tg;
	__u32 throttle_count;
	__u64 throttled_clock_self, throttled_clock_self_time; /* from Linux 6.6 */
	/* On the clock of load tracking, which is slow on a busy CPU below its top speed. */
	__u64 throttled_clock_pelt, throttled_clock_pelt_time;
} RELOCATED;

/* From Linux 6.18, a task runs on until it returns to user mode, and is throttled there. */
struct task_struct___throttled_alone {
	bool throttled;
} RELOCATED;

static __always_inline bool has_quotas(void)
{
	return bpf_core_field_exists(((struct cfs_rq___limited *)NULL)->throttled_clock_pelt_time);
}

static __always_inline __u64 read_throttled_time(const struct cfs_rq___limited *queue)
{
	const struct rq *cpu_queue = BPF_CORE_READ(queue, rq);

	if (bpf_core_field_exists(queue->throttled_clock_self_time)) {
		const __u64 start = BPF_CORE_READ(queue, throttled_clock_self);

		return BPF_CORE_READ(queue, throttled_clock_self_time) +
		       (since(BPF_CORE_READ(cpu_queue, clock), start) & mask_if(start));
	}
	const __u64 now =
		BPF_CORE_READ(cpu_queue, clock_pelt) - BPF_CORE_READ(cpu_queue, lost_idle_time);

	return BPF_CORE_READ(queue, throttled_clock_pelt_time) +
	       (since(now, BPF_CORE_READ(queue, throttled_clock_pelt)) &
		mask_if(BPF_CORE_READ(queue, throttle_count)));
}

/* Most queues have never been throttled, and cost only two loads. */
static __always_inline __u64 throttled_time_at(const struct task_struct *task)
{
	const struct cfs_rq___limited *queue = (const void *)task->se.cfs_rq;

	return queue->throttled_clock_pelt_time | queue->throttle_count ? read_throttled_time(queue)
									: 0;
}

/* For a task that begins to wait for a CPU. */
static __always_inline void note_throttle(struct engine_throttle *throttle,
					  const struct task_struct *task)
{
	const struct cfs_rq___limited *queue = (const void *)task->se.cfs_rq;

	if (has_quotas())
		*throttle = (struct engine_throttle){ .queue = (__u64)queue,
						      .base_ns = throttled_time_at(task),
						      .was_throttled = queue->throttle_count };
}

/* Takes in what the task's present queue has added, and stops watching it. */
static __always_inline void leave_queue(struct engine_throttle *throttle,
					const struct task_struct *task)
{
	if (ONCE(throttle->queue) == (__u64)task->se.cfs_rq)
		throttle->ns += since(throttled_time_at(task), throttle->base_ns);
	throttle->queue = 0;
}

/* For a task that is about to be moved to that CPU. Older kernels may put it on a throttled queue.
 */
static __always_inline void move_throttle(struct engine_throttle *throttle,
					  const struct task_struct *task, __u32 cpu)
{
	const struct task_struct___throttled_alone *newer = NULL;
	const struct cfs_rq___limited *from = (const void *)task->se.cfs_rq, *to = NULL;

	if (!has_quotas() || !throttle->queue)
		return;
	leave_queue(throttle, task);
	if (bpf_core_field_exists(newer->throttled))
		return;
	bpf_probe_read_kernel(&to, sizeof(void *), BPF_CORE_READ(from, tg, cfs_rq) + cpu);
	throttle->queue = (__u64)to;
	throttle->base_ns = read_throttled_time(to);
	throttle->was_throttled = BPF_CORE_READ(to, throttle_count);
}

/* How much of the wait that ends now was the quota's. */
static __always_inline __u64 throttled_part(struct engine_throttle *throttle,
					    const struct task_struct *task, __u64 waited_ns)
{
	if (!has_quotas())
		return 0;
	leave_queue(throttle, task);
	const __u64 throttled_ns = least_of(waited_ns, throttle->ns);

	throttle->ns = 0;
	return throttled_ns;
}
