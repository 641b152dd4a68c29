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

/*
 * The kernel skips a program while a task that it has preempted is inside it on that CPU, and
 * counts that, which evtop reports. If it was the hook on a return, the next return would close the
 * window.
 */
static __always_inline void drop_missed_return(struct engine_task *task)
{
	if (!task->in_syscall)
		return;
	close_window(task->slot, 0, ENDING_MISSED);
	task->in_syscall = 0;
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
	if (!config.has_syscalls || !(task = current_task_on(&cpu)))
		return 0;
	drop_missed_return(task);
	if (row) {
		task->in_syscall = 1;
		open_window(task->slot, 0, row - 1);
	} else if (foreign && cpu->open) {
		count_one(&state.foreign_calls);
	}
	return 0;
}

/*
 * A call that a signal interrupts fails with a code of the kernel's own, and is then made again.
 * The result of rt_sigreturn is only a register that it has restored; so that this is not taken for
 * such a code, the kernel sets the call's number to -1.
 */
static __always_inline __u16 error_of(const void *registers, __u64 result)
{
	enum {
		ERRNO_MAX = 4095
	};
	const __u64 error =
		in_32_bit_syscall(bpf_get_current_task_btf()) ? -(__u32)result : -result;

	if (error - 1 >= ERRNO_MAX || (__s32)REGISTER(registers, orig_ax, syscallno) == -1)
		return 0;
	return (__u16)error;
}

static __always_inline void count_error(struct engine_task *task, __u16 error)
{
	struct engine_row *row = error ? element(&rows, task->counted_row - 1) : NULL;

	task->counted_error = error;
	if (row)
		count_one(&row->errors);
}

/* The row is that of the entry: execve and rt_sigreturn come back as something else. */
HOOK(sys_exit)
{
	struct engine_task *task = current_task();

	if (!task)
		return 0;
	task->counted_row = 0;
	if (config.has_syscalls && task->in_syscall) {
		close_window(task->slot, 0, ENDING_CLOSED);
		count_error(task, error_of((const void *)arguments[0], arguments[1]));
		task->in_syscall = 0;
	}
	if (config.has_syscalls && config.entry_lanes)
		note_syscall_return(task->slot);
	if (config.has_regions && task->opening)
		enter_region(task);
	return 0;
}
