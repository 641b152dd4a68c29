/*
 * Windows from one tracepoint to another. Both programs return 1, since 0 would hide the tracepoint
 * from every other user of perf.
 */
#pragma once

#include "kernel/engine/bpf/windows.h"

PROGRAM("tracepoint", on_start_point, void *record)
{
	const __u32 probe = (__u32)bpf_get_attach_cookie(record);
	const struct engine_task *task = current_task();

	if (task)
		open_window(task->slot, config.probe_place + probe, config.probe_row + probe);
	return 1;
}

PROGRAM("tracepoint", on_end_point, void *record)
{
	const __u32 probe = (__u32)bpf_get_attach_cookie(record);
	const struct engine_task *task = current_task();

	if (task)
		close_window(task->slot, config.probe_place + probe, ENDING_CLOSED);
	return 1;
}
