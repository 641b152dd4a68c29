/* The rows that windows add up in: a column of figures and buckets for wall time and each lane. */
#pragma once

#include "kernel/engine/bpf/maps.h"

SHARED_ARRAY(fine_buckets, struct engine_fine_bucket, 1);

enum ending {
	ENDING_CLOSED,
	ENDING_UNFINISHED,
	ENDING_SUSPENDED, /* it will be opened again, so its row gets nothing yet */
	ENDING_MISSED,    /* it closed at some unknown time, so nothing in it counts */
};

static __always_inline __u32 bucket_of(__u64 value)
{
	__u64 rest = value;
	__u32 top = 0;

	if (value < 32)
		return (__u32)value;
	for (__u32 step = 32; step; step /= 2)
		if (rest >> step) {
			rest >>= step;
			top += step;
		}
	return (top - 3) * 16 + (__u32)(value >> (top - 4) & 15);
}

static __always_inline void raise_to(__u64 *most, __u64 value)
{
	__u64 seen = ONCE(*most);

	for (int tries = 0; tries < 8 && seen < value; tries++) {
		const __u64 found = __sync_val_compare_and_swap(most, seen, value);

		seen = found == seen ? value : found;
	}
}

GLOBAL(add_to_column, __u32 index, __u64 value, __u32 ending)
{
	struct engine_column *column = value ? element(&columns, index) : NULL;
	__u64 bucket;

	if (!column)
		return 0;
	if (ending == ENDING_UNFINISHED) {
		__sync_fetch_and_add(&column->unfinished, value);
		return 0;
	}
	__sync_fetch_and_add(&column->total, value);
	raise_to(&column->max, value);
	raise_to(&column->inverted_min, ~value);
	bucket = bucket_of(value);
	barrier_var(bucket);
	count_one(&column->buckets[bucket < ENGINE_BUCKETS ? bucket : ENGINE_BUCKETS - 1]);
	return 0;
}

/* Do this before the bucket itself counts the value, so that a reader finds the parts complete. */
GLOBAL(add_to_fine_bucket, __u32 row_index, __u64 wall_ns)
{
	struct engine_row *row = element(&rows, row_index);
	__u64 bucket = bucket_of(wall_ns);
	struct engine_fine_bucket *fine;

	barrier_var(bucket);
	if (!row || bucket < 32 || bucket >= ENGINE_BUCKETS - 1)
		return 0;
	__u32 *number = &row->fine_buckets[bucket];

	/* Two threads may take one at once. The loser's stays empty. */
	if (!ONCE(*number) && ONCE(state.fine_buckets) < ENGINE_FINE_BUCKETS)
		__sync_val_compare_and_swap(
			number, 0, (__u32)__sync_fetch_and_add(&state.fine_buckets, 1) + 1);
	fine = element(&fine_buckets, ONCE(*number) - 1);
	if (!fine)
		return 0;
	const __u64 width_bits = bucket / 16 - 1;
	__u64 part = (wall_ns & ((1ULL << width_bits) - 1)) << ENGINE_FINE_BITS >> width_bits;

	barrier_var(part);
	count_one(&fine->parts[part % (1 << ENGINE_FINE_BITS)]);
	return 0;
}
