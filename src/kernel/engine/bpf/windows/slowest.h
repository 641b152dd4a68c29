/*
 * Keeps the longest instances of each row, however fast windows come. A row has a few more places
 * than it shows, so that those which other CPUs are writing to can be passed over.
 */
#pragma once

#include "kernel/engine/bpf/lanes.h"

SHARED_ARRAY(slowest, struct engine_slow, 1);

/* Returns the least wall_ns of the row's places, times ENGINE_SLOW_PLACES, plus that place. */
GLOBAL(find_least_slow, __u32 first)
{
	__u64 least = ~0ULL >> 1;

	for (__u32 place = 0; place < ENGINE_SLOW_PLACES && place < config.slow_places; place++) {
		const struct engine_slow *slow = element(&slowest, first + place);

		if (!slow)
			return 0;
		least = least_of(least, ONCE(slow->wall_ns) * ENGINE_SLOW_PLACES + place);
	}
	return (long)least;
}

/* The place that is now the caller's to fill, or NULL. */
static __always_inline struct engine_slow *take_slow_place(struct engine_row *row, __u32 first,
							   __u64 wall_ns)
{
	for (int tries = 0; tries < 8; tries++) {
		const __u64 least = (__u64)find_least_slow(first),
			    least_ns = least / ENGINE_SLOW_PLACES;
		struct engine_slow *slow = element(&slowest, first + least % ENGINE_SLOW_PLACES);

		if (!slow || least_ns & SLOW_BUSY)
			continue;
		if (least_ns >= wall_ns) {
			row->slow_floor_ns = least_ns;
			return NULL;
		}
		if (__sync_val_compare_and_swap(&slow->wall_ns, least_ns, wall_ns | SLOW_BUSY) ==
		    least_ns)
			return slow;
	}
	return NULL;
}

/* For a window that is closing, and is longer than its row's floor. */
GLOBAL(keep_slow, __u32 slot, __u32 place)
{
	struct engine_task *task = config.slow_places ? element(&tasks, slot) : NULL;
	const struct engine_window *window = task ? window_at(task, place) : NULL;
	struct engine_row *row = window ? element(&rows, window->row - 1) : NULL;

	if (!row)
		return 0;
	const __u64 wall_ns = task->edge_ns - window->start_ns;
	struct engine_slow *slow =
		take_slow_place(row, (window->row - 1) * config.slow_places, wall_ns);

	if (!slow)
		return 0;
	const struct engine_absence *absence = absence_of(task);
	const struct wait_list *list = absence ? find_wait_list(absence, place) : NULL;

	slow->start_ns = window->start_ns;
	slow->pid = task->pid;
	slow->tid = task->tid;
	__builtin_memcpy(slow->comm, task->comm, sizeof(slow->comm));
	slow->list.count = 0;
	if (list && list->start_ns == window->start_ns)
		bpf_probe_read_kernel(&slow->list, sizeof(slow->list), list);
	EACH_LANE(lane)
		slow->values[lane] = since(window_lanes(task)[lane].edge, window->values[lane]);
	__sync_lock_test_and_set(&slow->wall_ns, wall_ns);
	return 0;
}

static __always_inline void offer_slow(const struct engine_task *task,
				       const struct engine_window *window, __u32 place)
{
	const struct engine_row *row = config.slow_places ? element(&rows, window->row - 1) : NULL;

	if (row && task->edge_ns - window->start_ns > ONCE(row->slow_floor_ns))
		keep_slow(task->slot, place);
}
