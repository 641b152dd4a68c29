/* A task's fork, name, exec and exit. */
#pragma once

#include "kernel/engine/bpf/causes/faults.h"
#include "kernel/engine/bpf/tasks/processes.h"
#include "kernel/engine/bpf/tasks/rematch.h"
#include "kernel/engine/bpf/windows/functions.h"
#include "kernel/engine/bpf/windows/windows.h"

/*
 * Every task is born here, as it inherits perf's counters. sched_process_fork misses those that the
 * kernel starts for a program: the workers of io_uring, vhost and KVM.
 */
HOOK(task_newtask)
{
	const struct engine_task *parent = current_task();
	const struct task_struct *born = (const void *)arguments[0];

	if (config.leaves_children && born == born->group_leader)
		return 0;
	if (has_match() ? !admit_newborn(born) : !parent || parent->calibration_row)
		return 0;
	const struct engine_task *task = start_following(born, BPF_ANY);
	struct engine_absence *absence = task ? absence_of(task) : NULL;

	note_fork(born);
	if (absence)
		begin_absence(absence, born, WAIT_WOKEN, bpf_ktime_get_ns());
	return 0;
}

/*
 * A thread that calls exec takes over the id and the birth of its process's first thread, which has
 * just been ended. It keeps its slot, since it is still inside its windows.
 */
static __always_inline void take_over_process(const struct cpu *cpu, struct engine_task *task)
{
	if (runs_here(task))
		advance_lanes(task->slot, mask_if(gate_is_open(cpu, task)));
	publish(task->slot);
	EACH_LANE(lane)
		task->lanes[lane].former = task->lanes[lane].published;
	__sync_lock_test_and_set(&task->former_tid, task->tid);
	__sync_lock_test_and_set(&task->tid, task->pid);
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
		task = start_following(renamed, BPF_ANY);
		if (!task)
			return 0;
		start_counting(task);
		note_current(cpu, renamed, task);
	}
	if (has_match() && cpu && renamed == renamed->group_leader) {
		rematch_renamed(cpu, renamed, (const char *)arguments[1]);
		task = find_task(renamed);
	}
	if (task && cpu && task->tid != task->pid && renamed == bpf_get_current_task_btf() &&
	    renamed == BPF_CORE_READ(renamed, group_leader)) {
		__builtin_memcpy(task->former_comm, task->comm, sizeof(task->comm));
		take_over_process(cpu, task);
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
	if (!task)
		return 0;
	note_exec();
	end_unfinished_windows(task, config.probe_place);
	check_probes_after_exec();
	return 0;
}

/* perf stops counting a task about here. On whole CPUs, it is followed to its last switch. */
REPLACEABLE_HOOK(sched_process_exit)
{
	struct cpu *cpu;
	struct engine_task *task = current_task_on(&cpu);

	forget_member();
	if (!task)
		return 0;
	note_exit();
	explain_failed_fault((void *)arguments, task);
	end_unfinished_windows(task, 0);
	if (config.follow == FOLLOW_ALL)
		return 0;
	if (gate_is_open(cpu, task))
		tally(task, TALLY_EXIT);
	stop_following(cpu, task);
	return 0;
}
