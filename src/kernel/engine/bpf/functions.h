/* Windows around the calls of a function. */
#pragma once

#include "kernel/engine/bpf/windows.h"

/*
 * The outermost call is known by its stack pointer. A count of entries and returns would go wrong
 * after a longjmp, and past the kernel's limit of 64 pending uretprobes.
 */
PROGRAM("uprobe", on_function_entry, void *registers)
{
	const __u32 probe = (__u32)bpf_get_attach_cookie(registers);
	const __u64 stack = REGISTER(registers, sp, sp);
	struct engine_task *task = current_task();
	struct engine_window *window = task ? window_at(task, config.probe_place + probe) : NULL;

	if (window && (!window->row || stack >= window->stack)) {
		window->stack = stack;
		open_window(task->slot, config.probe_place + probe, config.probe_row + probe);
	}
	return 0;
}

PROGRAM("uretprobe", on_function_return, void *registers)
{
	const __u32 probe = (__u32)bpf_get_attach_cookie(registers);
	/* On x86 the return has popped an address by now. */
	const __u64 stack = REGISTER(registers, sp, sp) - (is_x86() ? sizeof(__u64) : 0);
	struct engine_task *task = current_task();
	const struct engine_window *window =
		task ? window_at(task, config.probe_place + probe) : NULL;

	if (window && stack >= window->stack)
		close_window(task->slot, config.probe_place + probe,
			     stack == window->stack ? ENDING_CLOSED : ENDING_UNFINISHED);
	return 0;
}
