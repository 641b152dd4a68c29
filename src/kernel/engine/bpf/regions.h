/*
 * The markers of evtop.h. A region opens as its begin call returns, and closes as its end call
 * enters.
 */
#pragma once

#include "kernel/engine/bpf/windows.h"

struct region_name {
	char text[ENGINE_NAME_SIZE];
};

static __always_inline bool is_selected(const struct region_name *name)
{
	__u64 positions = config.glob_start;

	if (config.glob_start & config.glob_stars & config.glob_accept) /* one glob is `*` */
		return true;
	for (__u32 i = 0; i < ENGINE_NAME_SIZE && name->text[i]; i++)
		positions = (positions & config.glob_steps[(__u8)name->text[i]]) << 1 |
			    (positions & config.glob_stars);
	return positions & config.glob_accept;
}

static __always_inline __u32 new_region_row(const struct region_name *name)
{
	const __u32 overflow = config.region_row + config.region_names;
	const __u32 index = ONCE(state.regions) < config.region_names
				    ? config.region_row + __sync_fetch_and_add(&state.regions, 1)
				    : overflow;
	struct engine_row *row = index < overflow ? element(&rows, index) : NULL;
	const __u32 *winner;

	if (!row)
		return overflow;
	__builtin_memcpy(row->name, name, sizeof(*name));
	/* Two threads may bring the same name at once. The loser's row stays empty. */
	bpf_map_update_elem(&region_rows, name, &index, BPF_NOEXIST);
	winner = bpf_map_lookup_elem(&region_rows, name);
	return winner ? *winner : overflow;
}

/* Returns its row plus one, or 0 if no glob selects it. */
static __noinline __u32 region_row(__u64 user_name)
{
	struct region_name name __attribute__((aligned(8))) = { 0 };
	const __u32 *known;

	if (bpf_probe_read_user_str(&name, sizeof(name), (const void *)user_name) < 0) {
		count_one(&state.lost_edges);
		return 0;
	}
	known = bpf_map_lookup_elem(&region_rows, &name);
	if (known)
		return *known + 1;
	return is_selected(&name) ? new_region_row(&name) + 1 : 0;
}

static __always_inline void begin_region(struct engine_task *task, __u64 user_name)
{
	const __u32 row = task->calibration_row ? task->calibration_row : region_row(user_name);

	if (task->region_depth++ < ENGINE_REGION_DEPTH)
		task->opening = row;
	else if (row)
		count_one(&state.lost_edges);
}

static __always_inline void enter_region(struct engine_task *task)
{
	open_window(task->slot, config.region_place + task->region_depth - 1, task->opening - 1);
	task->opening = 0;
}

static __always_inline void end_region(struct engine_task *task)
{
	if (task->region_depth && --task->region_depth < ENGINE_REGION_DEPTH)
		close_window(task->slot, config.region_place + task->region_depth, ENDING_CLOSED);
}
