/*
 * How much of a task's CPU time its lanes have missed. The scheduler's own sum misses nothing, and
 * is exact when the task leaves its CPU.
 */
#pragma once

#include "kernel/engine/bpf/maps.h"

/* The task has been on a CPU unseen, and its lanes count again from now on. */
static __always_inline void note_lost_stretch(struct engine_task *task)
{
	count_one(&state.lost_stretches);
	task->late_ns = bpf_ktime_get_ns();
}

/* For the running task. `open` is the state that the gate has had since the last call. */
static __always_inline void add_cpu_time(struct engine_task *task, bool open)
{
	const struct task_struct *current = bpf_get_current_task_btf();
	const __u64 runtime_ns = current->se.sum_exec_runtime;
	const __u64 ran_ns = runtime_ns - task->runtime_ns;

	/* Some kernels keep the sum for the idle task too. */
	if (open && !(current->flags & TASK_IS_IDLE && !task->tid)) {
		const __u64 seen_ns = task->late_ns ? bpf_ktime_get_ns() - task->late_ns : ran_ns;

		task->cpu_ns += ran_ns;
		if (ran_ns > seen_ns)
			__sync_fetch_and_add(&state.unassigned_ns, ran_ns - seen_ns);
	}
	if (bpf_core_field_exists(current->sched_info)) {
		const __u64 delay_ns = current->sched_info.run_delay;

		task->queued_ns += (delay_ns - task->run_delay_ns) & mask_if(open);
		task->run_delay_ns = delay_ns;
	}
	task->runtime_ns = runtime_ns;
	task->late_ns = 0;
}
