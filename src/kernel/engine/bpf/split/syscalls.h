/* Splits the windows of syscalls. Its hooks run after the engine's, which close those windows. */
#pragma once

#include "kernel/engine/bpf/split/common_keys.h"
#include "kernel/engine/bpf/split/fields.h"

HOOK(sys_exit)
{
	const struct engine_task *task = current_task();
	const __u32 row = task ? task->counted_row - 1 : SPLIT_SUBJECTS;

	if (!task || row >= SPLIT_SUBJECTS || !split.syscall_rows[row % SPLIT_SUBJECTS])
		return 0;
	const __u32 index = take_hit();
	struct split_hit *hit = element(&split_hits, index);

	if (!hit)
		return 0;
	hit->subject = row;
	hit->figures = (struct split_figures_kept){ 1, task->counted_ns };
	EACH_KEY(key)
	if (split.keys[key].source == SPLIT_ERROR)
		hit->values[key] = task->counted_error;
	read_common_keys((void *)arguments, hit, index, task);
	hash_hit(hit, index);
	count_split_hit(hit, index);
	release_hit(hit);
	return 0;
}
