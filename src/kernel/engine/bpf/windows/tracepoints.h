/*
 * Windows from one tracepoint to another. Both programs return 1, since 0 would hide the tracepoint
 * from every other user of perf.
 */
#pragma once

#include "kernel/engine/bpf/windows/windows.h"

enum {
	STARTERS = 1024 /* for each probe */
};

/* The threads of the whole machine that have fired a probe's start, hashed by their ids. */
MAP(starters, ARRAY, 0, 4, 4, 16 * STARTERS);

static __always_inline __u32 *starter_of(__u32 probe, __u32 tid)
{
	return element(&starters, probe * STARTERS + tid % STARTERS);
}

PROGRAM("tracepoint", on_start_point, void *record)
{
	const __u32 probe = (__u32)bpf_get_attach_cookie(record);
	const __u32 tid = (__u32)bpf_get_current_pid_tgid();
	const struct engine_task *task = current_or_leaving_task();
	struct engine_row *row = element(&rows, config.probe_row + probe);
	__u32 *starter = starter_of(probe, tid);

	if (starter && *starter != tid)
		*starter = tid;
	if (!task || !row)
		return 1;
	if (!row->opened)
		row->opened = 1;
	open_window(task->slot, config.probe_place + probe, config.probe_row + probe);
	return 1;
}

PROGRAM("tracepoint", on_end_point, void *record)
{
	const __u32 probe = (__u32)bpf_get_attach_cookie(record);
	const __u32 tid = (__u32)bpf_get_current_pid_tgid();
	const struct engine_task *task = current_or_leaving_task();
	const struct engine_window *window =
		task ? window_at(task, config.probe_place + probe) : NULL;
	struct engine_row *row = element(&rows, config.probe_row + probe);
	const __u32 *starter = starter_of(probe, tid);

	if (window && window->row) {
		close_window(task->slot, config.probe_place + probe, ENDING_CLOSED);
	} else if (row && starter && (!tid || *starter != tid)) {
		if (row->opened)
			count_one(&row->stray_ends);
		else if (task)
			count_one(&row->unmatched_ends);
	}
	return 1;
}
