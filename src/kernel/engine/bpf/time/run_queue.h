/* What the scheduler knows of a CPU: the time that was taken from it, and who has had it. */
#pragma once

#include "kernel/engine/bpf/maps.h"

enum {
	LONG_TURN_NS = 50000
};

/* They come with CONFIG_SCHED_INFO and CONFIG_FAIR_GROUP_SCHED. */
static __always_inline bool has_time(void)
{
	const struct task_struct *task = NULL;

	return config.has_time && bpf_core_field_exists(task->sched_info) &&
	       bpf_core_field_exists(task->se.cfs_rq);
}

static __always_inline bool books_waits(void)
{
	return has_time() && config.has_causes && state.timing;
}

/*
 * The scheduler learns of stolen time up to a tick late. No more of it is taken than has passed
 * since the last reading, so that running time never goes back.
 */
static __always_inline __u64 read_stolen_time(__u64 now_ns)
{
	const struct rq *queue = run_queue_of(bpf_get_current_task_btf());
	struct cpu *cpu = element(&cpus, 0);
	__u64 sum = 0;

	if (!cpu)
		return 0;
	if (bpf_core_field_exists(queue->prev_steal_time_rq))
		sum += queue->prev_steal_time_rq;
	if (bpf_core_field_exists(queue->prev_irq_time))
		sum += queue->prev_irq_time;
	cpu->stolen_ns += least_of(since(sum, cpu->stolen_sum), since(now_ns, cpu->pass_ns));
	cpu->stolen_sum = sum;
	cpu->pass_ns = now_ns;
	return cpu->stolen_ns;
}

/* For any task that leaves the CPU. */
static __always_inline void note_turn(struct cpu *cpu, const struct task_struct *task)
{
	const __u64 start = task->sched_info.last_arrival, end = run_queue_of(task)->clock;

	if (end - start < LONG_TURN_NS || is_idle(task))
		return;
	struct turn *turn = &cpu->turns[cpu->turn_count++ % TURNS_KEPT];

	turn->start = start;
	turn->end = end;
	copy_name(turn->comm, task->comm);
}

/*
 * The latest long turn that covers the most of the time since `start`, or NULL. Those that are kept
 * say little of a wait behind many short turns, and then whoever ran last is the better guess.
 */
static __always_inline const struct turn *find_longest_turn(const struct cpu *cpu, __u64 start,
							    __u64 waited_ns)
{
	__u64 best = 0;

	if (waited_ns < LONG_TURN_NS)
		return NULL;
	for (__u32 i = 0; i < TURNS_KEPT; i++) {
		const struct turn *turn = &cpu->turns[i];
		const __u64 covered = least_of(since(turn->end, start), turn->end - turn->start);

		best += since(covered * TURNS_KEPT + i, best);
	}
	return best / TURNS_KEPT > waited_ns / 16 ? &cpu->turns[best % TURNS_KEPT] : NULL;
}
