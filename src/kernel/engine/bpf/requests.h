/* The programs that no hook runs: evtop asks the kernel to run them. */
#pragma once

#include "kernel/engine/bpf/lanes.h"

/* Brings this CPU's task up to date, and moves its gate. Returns an enum flush_result. */
PROGRAM("raw_tp", flush, const __u64 *arguments)
{
	struct cpu *cpu = element(&cpus, 0);
	struct engine_task *task;

	(void)arguments;
	if (!cpu)
		return FLUSH_DONE;
	/* A task that was not wanted when it came onto the CPU may be by now. */
	if (!cpu->slot)
		cpu->current = 0;
	task = task_on_cpu(cpu, bpf_get_current_task_btf());
	if (task) {
		if (!runs_here(task))
			start_late(cpu, task);
		else
			add_cpu_time(task, gate_is_open(cpu, task));
		advance_lanes(task->slot, mask_if(gate_is_open(cpu, task)));
	}
	/* Another task may have renamed its process, or moved it to another cgroup. */
	if (task && !matches(bpf_get_current_task_btf()) && may_drop(task)) {
		task->unmatched = 1;
		stop_following(cpu, task);
		task = NULL;
	}
	cpu->open = state.open;
	if (!task)
		return forget_visit() ? FLUSH_LEFT : FLUSH_DONE;
	return publish(task->slot) ? FLUSH_DONE : FLUSH_AGAIN;
}

/* The rest run on evtop's own thread. Tasks get the ids that they have in its pid namespace. */
PROGRAM("raw_tp", note_namespace, const __u64 *arguments)
{
	const struct task_struct *self = bpf_get_current_task_btf();
	const struct pid *pid = BPF_CORE_READ(self, thread_pid);

	(void)arguments;
	state.can_time = has_time();
	state.pid_level = BPF_CORE_READ(pid, level);
	state.pid_namespace = number_at(pid, state.pid_level).namespace;
	return 0;
}

/* From now on, whatever the gate, the thread's windows go into the row that is the argument. */
PROGRAM("raw_tp", begin_calibration, const __u64 *arguments)
{
	const struct task_struct *self = bpf_get_current_task_btf();
	struct cpu *cpu = element(&cpus, 0);
	struct engine_task *task = find_task(self);

	if (!cpu || (!task && !(task = start_following(self, BPF_ANY))))
		return 0;
	task->calibration_row = (__u32)arguments[0] + 1;
	start_counting(task);
	note_current(cpu, self, task);
	return 0;
}

PROGRAM("raw_tp", end_calibration, const __u64 *arguments)
{
	struct cpu *cpu = element(&cpus, 0);
	struct engine_task *task = find_task(bpf_get_current_task_btf());

	(void)arguments;
	if (cpu && task) {
		mark_dead(cpu, task);
		cpu->current = 0;
	}
	return 0;
}
