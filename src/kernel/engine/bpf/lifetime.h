/* A task's fork, name, exec and exit. */
#pragma once

#include "kernel/engine/bpf/faults.h"
#include "kernel/engine/bpf/windows.h"

HOOK(sched_process_fork)
{
	const struct engine_task *parent = find_task((const void *)arguments[0]);

	if (parent && !parent->calibration_row)
		start_following((const void *)arguments[1]);
	return 0;
}

/* An exec renames the task just after it has enabled perf's counters, so both start together. */
HOOK(task_rename)
{
	const struct task_struct *renamed = (const void *)arguments[0];
	struct engine_task *task = find_task(renamed);
	struct cpu *cpu = element(&cpus, 0);

	if (config.follow == FOLLOW_HELD && !state.started && cpu &&
	    visible_id(renamed) == (__s32)config.held_pid) {
		state.started = 1;
		task = start_following(renamed);
		if (!task)
			return 0;
		start_counting(task);
		note_current(cpu, renamed, task);
	}
	if (task)
		bpf_probe_read_kernel_str(task->comm, sizeof(task->comm),
					  (const void *)arguments[1]);
	return 0;
}

/* The execve itself does return, if into another program. */
HOOK(sched_process_exec)
{
	struct engine_task *task = current_task();

	(void)arguments;
	if (task)
		end_unfinished_windows(task, config.probe_place);
	return 0;
}

static __always_inline void stop_following(struct cpu *cpu, struct engine_task *task)
{
	/* From here on, no switch or flush finds it. */
	bpf_map_delete_elem(&slots, &task->key);
	ONCE(cpu->slot) = 0;
	stop_counting(cpu, task);
	publish(task->slot);
	mark_dead(cpu, task);
}

/* perf stops counting a task about here. On whole CPUs, it is followed to its last switch. */
HOOK(sched_process_exit)
{
	struct cpu *cpu;
	struct engine_task *task = current_task_on(&cpu);

	if (!task)
		return 0;
	explain_failed_fault((void *)arguments, task);
	end_unfinished_windows(task, 0);
	if (config.follow != FOLLOW_ALL)
		stop_following(cpu, task);
	return 0;
}
