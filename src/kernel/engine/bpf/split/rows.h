/* Adds a hit to the row of its key. */
#pragma once

#include "kernel/engine/bpf/maps.h"
#include "kernel/engine/bpf/shared/split.h"

const volatile struct split_config split SEC(".rodata.split") = { 0 };

#define EACH_KEY(key) _Pragma("unroll") for (__u32 key = 0; (key) < SPLIT_KEYS; (key)++)

enum {
	TEXT_WORDS = SPLIT_TEXT_SIZE / sizeof(__u64),
	ROW_PROBES = 32,
};

/* One hit. A program on a syscall can be preempted, so each CPU has a few. */
struct split_hit {
	__u32 taken;
	__u32 subject;
	__u64 hash;
	struct split_figures_kept figures;
	__u64 values[SPLIT_KEYS];
	__u64 texts[SPLIT_KEYS][TEXT_WORDS + 1];
	__u64 counter; /* of a filtered tracepoint: as it stood before this hit */
};

MAP(split_hits, PERCPU_ARRAY, 0, 4, sizeof(struct split_hit), SPLIT_SCRATCHES);
SHARED_ARRAY(split_memory, struct split_memory, 1);

static __always_inline bool has_bytes(__u32 key)
{
	return split_source_has_bytes(split.keys[key].source);
}

/* Returns SPLIT_SCRATCHES if none is free. */
static __always_inline __u32 take_hit(void)
{
	__u32 index = 0;

	/* Only these two can be interrupted by a program that uses the same memory. */
	if (split.hook != HOOK_SYSCALL && split.hook != HOOK_LANE)
		return 0;
	for (; index < SPLIT_SCRATCHES; index++) {
		struct split_hit *hit = element(&split_hits, index);

		if (hit && !__sync_val_compare_and_swap(&hit->taken, 0, 1))
			break;
	}
	return index;
}

static __always_inline void release_hit(struct split_hit *hit)
{
	barrier();
	ONCE(hit->taken) = 0;
}

GLOBAL(hash_bytes, __u32 index, __u32 key)
{
	struct split_hit *hit = element(&split_hits, index);

	if (!hit || key >= SPLIT_KEYS)
		return 0;
	const __u64 size = hit->values[key] & BYTES_SIZE;
	__u64 hash = 0;

	for (__u32 word = 0; word < TEXT_WORDS && word < size / 8; word++)
		hash = hit_mix(hash, hit->texts[key][word]);
	return (long)hit_mix(hash,
			     hit->texts[key][size / 8 % TEXT_WORDS] & ((1ULL << size % 8 * 8) - 1));
}

static __always_inline void hash_hit(struct split_hit *hit, __u32 index)
{
	__u64 hash = hit_mix(1, hit->subject);

	EACH_KEY(key)
	{
		if (split.keys[key].source)
			hash = hit_mix(hash, hit->values[key]);
		if (has_bytes(key))
			hash = hit_mix(hash, (__u64)hash_bytes(index, key));
	}
	hit->hash = hash;
}

/* Returns the row plus one, or 0 if there is no room. No other hit finds it yet. */
GLOBAL(make_row, __u32 index)
{
	const struct split_hit *hit = element(&split_hits, index);
	struct split_memory *memory = element(&split_memory, 0);
	__u64 size = 0, at;

	if (!hit || !memory)
		return 0;
	EACH_KEY(key)
	size += has_bytes(key) ? hit->values[key] & BYTES_SIZE : 0;
	if (ONCE(memory->rows_used) >= split.rows_limit ||
	    ONCE(memory->text_used) + size > SPLIT_TEXT_BYTES)
		return 0;
	const __u64 number = loaded(__sync_fetch_and_add(&memory->rows_used, 1));

	at = __sync_fetch_and_add(&memory->text_used, (__u32)size);
	if (number >= SPLIT_ROWS || at + size > SPLIT_TEXT_BYTES)
		return 0;
	struct split_row_kept *row = &memory->rows[number];

	row->hash = hit->hash;
	row->subject = hit->subject;
	row->text = (__u32)at;
	EACH_KEY(key)
	{
		const __u64 length = loaded(hit->values[key] & BYTES_SIZE);

		row->values[key] = hit->values[key];
		barrier_var(at);
		if (has_bytes(key) && at <= SPLIT_TEXT_BYTES && length <= SPLIT_TEXT_SIZE) {
			bpf_probe_read_kernel(memory->text + at, (__u32)length, hit->texts[key]);
			at += length;
		}
	}
	return (long)number + 1;
}

static __always_inline struct split_row_kept *row_at(struct split_memory *memory, __u64 number)
{
	const __u64 position = loaded(number - 1);

	return position < SPLIT_ROWS ? &memory->rows[position] : NULL;
}

/* Returns the row plus one, or 0. */
GLOBAL(find_row, __u32 index)
{
	const struct split_hit *hit = element(&split_hits, index);
	struct split_memory *memory = element(&split_memory, 0);

	for (__u32 probe = 0; hit && memory && probe < ROW_PROBES; probe++) {
		__u32 *place = &memory->index[(hit->hash + probe) % (2 * SPLIT_ROWS)];

		if (!ONCE(*place)) {
			const __u32 made = (__u32)make_row(index);

			/* Two CPUs may bring a key at once. The loser's row stays empty. */
			if (!made || !__sync_val_compare_and_swap(place, 0, made))
				return made;
		}
		const __u32 number = ONCE(*place);
		const struct split_row_kept *row = row_at(memory, number);

		if (row && row->hash == hit->hash)
			return number;
	}
	return 0;
}

/* The hit must have been hashed. Most find their row at the first place. */
static __always_inline void count_split_hit(const struct split_hit *hit, __u32 index)
{
	struct split_memory *memory = element(&split_memory, 0);

	if (!memory)
		return;
	struct split_row_kept *row =
		row_at(memory, ONCE(memory->index[hit->hash % (2 * SPLIT_ROWS)]));

	if (!row || row->hash != hit->hash)
		row = row_at(memory, (__u64)find_row(index));
	struct split_figures_kept *figures =
		row ? &row->figures : &memory->other[hit->subject % SPLIT_SUBJECTS];

	if (split.sum.source || split.hook == HOOK_SYSCALL)
		__sync_fetch_and_add(&figures->sum, hit->figures.sum);
	__sync_fetch_and_add(&figures->count, hit->figures.count);
}
