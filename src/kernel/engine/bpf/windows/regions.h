/*
 * The markers of evtop.h. A region opens as its begin call returns, and closes as its end call
 * enters.
 *
 * An end names no region, so it belongs to the latest begin, and a region whose end was skipped
 * cannot be told from one that is still open. But such a region's name tends to begin again. That
 * cuts it: should it never end, it counts only up to there, and it is the first to lose its place.
 */
#pragma once

#include "kernel/engine/bpf/windows/windows.h"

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

#define EACH_REGION_PLACE(place)                                                                   \
	for (__u32 place = config.region_place;                                                    \
	     (place) < config.region_place + ENGINE_REGION_DEPTH; (place)++)

/* A free place, or else the deepest whose name has begun again or does now; -1 if there is none. */
GLOBAL(choose_region_place, __u32 slot, __u32 row_number)
{
	const struct engine_task *task = element(&tasks, slot);
	__u64 best = 0;
	long chosen = -1;

	if (!task)
		return -1;
	EACH_REGION_PLACE(place)
	{
		const struct engine_window *window = window_at(task, place);

		if (!window || !window->row)
			return place;
		const __u64 merit = window->cut_ns              ? window->depth << 32
				    : window->row == row_number ? window->depth
								: 0;

		if (merit > best) {
			best = merit;
			chosen = place;
		}
	}
	return chosen;
}

/* Cuts the region around the one that has just opened in that place, if one has the same name. */
GLOBAL(cut_outer_region, __u32 slot, __u32 inner_place)
{
	const struct engine_task *task = config.has_regions ? element(&tasks, slot) : NULL;
	const struct engine_window *inner = task ? window_at(task, inner_place) : NULL;

	if (!inner || !inner->row || task->windows < 2)
		return 0;
	EACH_REGION_PLACE(place)
	{
		struct engine_window *outer = window_at(task, place);

		if (!outer || outer->row != inner->row || outer->cut_ns || place == inner_place)
			continue;
		EACH_LANE(lane)
			outer->values[config.lanes + lane] = inner->values[lane];
		outer->cut_ns = inner->start_ns;
		break;
	}
	return 0;
}

static __always_inline void begin_region(struct engine_task *task, __u64 user_name)
{
	task->opening = task->calibration_row ? task->calibration_row : region_row(user_name);
	task->region_depth++;
}

static __always_inline void enter_region(struct engine_task *task)
{
	const long place = choose_region_place(task->slot, task->opening);
	struct engine_window *window = place < 0 ? NULL : window_at(task, (__u32)place);

	if (window) {
		window->depth = task->region_depth;
		open_window(task->slot, (__u32)place, task->opening - 1);
		cut_outer_region(task->slot, (__u32)place);
	} else {
		count_one(&state.lost_edges);
	}
	task->opening = 0;
}

/* A region that no glob selects, or that has lost its place, only has its depth. */
static __always_inline void end_region(struct engine_task *task)
{
	if (!task->region_depth)
		return;
	EACH_REGION_PLACE(place)
	{
		const struct engine_window *window = window_at(task, place);

		if (window && window->row && window->depth == task->region_depth) {
			close_window(task->slot, place, ENDING_CLOSED);
			break;
		}
	}
	task->region_depth--;
}
