/* Windows around syscalls, and the calls that mark regions. */
#pragma once

#include "kernel/engine/bpf/windows/regions.h"

/* Returns whether it was a marker. */
static __always_inline bool take_marker(const void *registers, __u32 *syscall_row)
{
	if ((__u32)REGISTER(registers, di, regs[0]) != ENGINE_MARKER)
		return false;
	const __u32 marker = (__u32)REGISTER(registers, si, regs[1]);
	struct engine_task *task = current_task();

	if (task && marker == MARKER_EMPTY_SYSCALL)
		*syscall_row = task->calibration_row;
	else if (task && config.has_regions && marker == MARKER_BEGIN)
		begin_region(task, REGISTER(registers, dx, regs[2]));
	else if (task && config.has_regions && marker == MARKER_END)
		end_region(task);
	return true;
}

HOOK(sys_enter)
{
	const bool foreign = in_32_bit_syscall(bpf_get_current_task_btf());
	__u64 number = arguments[1];
	struct engine_task *task;
	struct cpu *cpu;
	__u32 row = 0;

	if (foreign)
		row = config.foreign_row;
	else if ((number != config.prctl_number ||
		  !take_marker((const void *)arguments[0], &row)) &&
		 number < ENGINE_SYSCALLS)
		row = config.syscall_rows[number];
	if (!config.has_syscalls || (!row && !foreign) || !(task = current_task_on(&cpu)))
		return 0;
	if (row) {
		task->in_syscall = 1;
		open_window(task->slot, 0, row - 1);
	} else if (cpu->open) {
		count_one(&state.foreign_calls);
	}
	return 0;
}

/* The number is not looked at: execve and rt_sigreturn come back as something else. */
HOOK(sys_exit)
{
	struct engine_task *task = current_task();

	(void)arguments;
	if (!task)
		return 0;
	task->counted_row = 0;
	if (config.has_syscalls && task->in_syscall) {
		close_window(task->slot, 0, ENDING_CLOSED);
		task->in_syscall = 0;
	}
	if (config.has_syscalls && config.entry_lanes)
		note_syscall_return(task->slot);
	if (config.has_regions && task->opening)
		enter_region(task);
	return 0;
}
