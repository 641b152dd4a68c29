/*
 * Books a task's wait: for the task, for the row of each window that it is in, and in the list that
 * a window takes along if it turns out to be slow. Each entry has one task, and so one writer.
 */
#pragma once

#include "kernel/engine/bpf/maps.h"

SHARED_ARRAY(booked_waits, struct booked_wait, 1);
SHARED_ARRAY(booked_order, __u64, 1); /* for each side, the entries that are in use */
SHARED_ARRAY(wait_lists, struct wait_list, 1);

enum {
	WAIT_KEY_WORDS = sizeof(struct engine_wait_key) / sizeof(__u64),
	BLOCKED_WAITS_LISTED = 10
};

static __always_inline void add_wait(struct engine_wait *sum, const struct engine_wait *wait)
{
	sum->ns += wait->ns;
	sum->count++;
	if (wait->ns > sum->longest_ns) {
		sum->longest_ns = wait->ns;
		sum->longest_start_ns = wait->longest_start_ns;
	}
}

/* A wait that finds no room is still in its lane, and shows as not listed. */
GLOBAL(book_wait, __u32 slot, __u32 row, __u32 for_thread)
{
	const struct engine_absence *absence = element(&absences, slot);
	const __u32 side = ONCE(state.wait_side) & 1, first = side * WAITS_BOOKED_MAX;
	struct booked_wait *entry;
	__u64 *order;
	__u32 index = 0;

	if (!absence)
		return 0;
	__u64 hash = hit_mix(slot, (__u64)row << 32 | (__u64)for_thread << 48);

	for (__u32 i = 0; i < WAIT_KEY_WORDS; i++)
		hash = hit_mix(hash, ((const __u64 *)&absence->wait.key)[i]);
	hash |= 1ULL << 63;
	for (__u32 probe = 0;; probe++) {
		index = first + (__u32)(hash + probe) % WAITS_BOOKED_MAX;
		if (probe == WAIT_PROBES || !(entry = element(&booked_waits, index)))
			return 0;
		if (entry->hash == hash) {
			add_wait(&entry->wait, &absence->wait);
			return 0;
		}
		if (!entry->hash && !__sync_val_compare_and_swap(&entry->hash, 0, hash))
			break;
	}
	entry->slot = slot;
	entry->row = (__u16)row;
	entry->for_thread = (__u16)for_thread;
	entry->wait = absence->wait;
	order = element(&booked_order, first + __sync_fetch_and_add(&state.waits_booked[side], 1));
	if (order)
		*order = index;
	return 0;
}

static __always_inline struct wait_list *find_wait_list(const struct engine_absence *absence,
							__u64 place)
{
	barrier_var(place);
	return place < ABSENCE_PLACES ? element(&wait_lists, absence->lists[place] - 1U) : NULL;
}

static __always_inline bool are_alike(const struct engine_wait *a, const struct engine_wait *b)
{
	__u64 difference = 0;

	for (__u32 i = 0; i < WAIT_KEY_WORDS; i++)
		difference |= ((const __u64 *)&a->key)[i] ^ ((const __u64 *)&b->key)[i];
	barrier_var(difference);
	return !difference;
}

static __always_inline __u64 mask_if_blocked(const struct engine_wait *wait)
{
	return top_bit_mask((__u64)(wait->key.kind ^ WAIT_BLOCKED) - 1);
}

/*
 * A full list always takes a new wait, since many short ones may come to the most in the end. As in
 * the Space-Saving algorithm, it replaces the one of least weight and starts from that weight, so
 * that new waits which take turns do not drive each other out. Blocked waits have a share of their
 * own, which a crowd of rivals for the CPU cannot take.
 */
static __always_inline void replace_lightest(struct wait_list *list,
					     const struct engine_wait *added)
{
	__u64 blocked = -mask_if_blocked(added);

	for (__u32 i = 0; i < WAITS_LISTED; i++)
		blocked -= mask_if_blocked(&list->waits[i]);
	const __u64 from_blocked = top_bit_mask(BLOCKED_WAITS_LISTED - blocked);

	ONCE(list->lightest) = ~0ULL;
	for (__u32 i = 0; i < WAITS_LISTED; i++) {
		const struct engine_wait *wait = &list->waits[i];
		const __u64 rank = (list->inherited_ns[i] + wait->ns) * WAITS_LISTED + i;

		if (mask_if_blocked(wait) == from_blocked && rank < ONCE(list->lightest))
			ONCE(list->lightest) = rank;
	}
	const __u64 lightest = ONCE(list->lightest);

	list->waits[lightest % WAITS_LISTED] = *added;
	list->inherited_ns[lightest % WAITS_LISTED] = lightest / WAITS_LISTED;
}

GLOBAL(list_wait, __u32 slot, __u32 place, __u64 window_start_ns)
{
	struct engine_absence *absence = element(&absences, slot);

	if (!absence || place >= ABSENCE_PLACES)
		return 0;
	if (!absence->lists[place] && ONCE(state.wait_lists) < WAIT_LISTS)
		absence->lists[place] = (__u16)(__sync_fetch_and_add(&state.wait_lists, 1) + 1);
	struct wait_list *list = find_wait_list(absence, place);

	if (!list)
		return 0;
	struct engine_wait added = absence->wait;

	/* Where it had slept says nothing of why it then had no CPU, and would multiply the waits.
	 */
	if (added.key.kind == WAIT_WOKEN)
		added.key.class = 0;
	if (list->start_ns != window_start_ns) {
		list->start_ns = window_start_ns;
		list->count = 0;
	}
	for (__u32 i = 0; i < WAITS_LISTED; i++) {
		struct engine_wait *wait = &list->waits[i];

		if (i == ONCE(list->count)) {
			*wait = added;
			list->inherited_ns[i] = 0;
			list->count++;
			return 0;
		}
		if (are_alike(wait, &added)) {
			add_wait(wait, &added);
			return 0;
		}
	}
	replace_lightest(list, &added);
	return 0;
}

/* A region whose name has begun again may never end, so its row gets no more. */
static __always_inline void book_everywhere(const struct engine_task *task)
{
	__u32 for_thread = 1;

	for (__u32 place = 0; place < config.places; place++) {
		const struct engine_window *window = window_at(task, place);

		if (!window || !window->row)
			continue;
		if (config.slow_places)
			list_wait(task->slot, place, window->start_ns);
		if (window->cut_ns)
			continue;
		book_wait(task->slot, window->row, for_thread);
		for_thread = 0;
	}
	if (for_thread)
		book_wait(task->slot, 0, 1);
}
