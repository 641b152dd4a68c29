#include "model/window/histogram.h"

#include <string.h>
#include <sys/param.h>

enum {
	SIGNIFICANT_BITS = 9,
	COARSE_BITS = 5,
};

static uint64_t bucket_floor(const struct histogram *histogram, uint64_t value)
{
	const int spare = 64 - __builtin_clzll(value | 1) -
			  (histogram->coarse ? COARSE_BITS : SIGNIFICANT_BITS);

	return spare > 0 ? value >> spare << spare : value;
}

static struct bucket *bucket_for(struct histogram *histogram, uint64_t value)
{
	const uint64_t floor = bucket_floor(histogram, value);
	size_t low = 0, high = histogram->buckets.len;
	struct bucket *bucket;

	while (low < high) {
		const size_t middle = (low + high) / 2;

		if (histogram->buckets.at[middle].most < floor)
			low = middle + 1;
		else
			high = middle;
	}
	if (low < histogram->buckets.len &&
	    bucket_floor(histogram, histogram->buckets.at[low].most) == floor)
		return &histogram->buckets.at[low];
	(void)VEC_PUSH(histogram->buckets);
	bucket = &histogram->buckets.at[low];
	memmove(bucket + 1, bucket, (histogram->buckets.len - 1 - low) * sizeof(*bucket));
	*bucket = (struct bucket){ 0 };
	return bucket;
}

void histogram_add(struct histogram *histogram, uint64_t value)
{
	struct bucket *bucket = bucket_for(histogram, value);

	bucket->least = bucket->count ? MIN(bucket->least, value) : value;
	bucket->most = MAX(bucket->most, value);
	histogram->bounds_occurred = true;
	bucket->count++;
	histogram->min = histogram->count ? MIN(histogram->min, value) : value;
	histogram->max = MAX(histogram->max, value);
	histogram->total += value;
	histogram->count++;
}

static int compare_buckets(const void *first, const void *second)
{
	const struct bucket *a = first, *b = second;

	return (a->least > b->least) - (a->least < b->least);
}

/* Joins those that overlap, and those that histogram_add() would not have kept apart. */
static void join_buckets(struct histogram *histogram)
{
	size_t kept = 0;

	VEC_SORT(histogram->buckets, compare_buckets);
	VEC_EACH(bucket, histogram->buckets) {
		struct bucket *last = &histogram->buckets.at[kept ? kept - 1 : 0];

		if (kept && bucket_floor(histogram, bucket->least) <= last->most) {
			last->most = MAX(last->most, bucket->most);
			last->count += bucket->count;
		} else {
			histogram->buckets.at[kept++] = *bucket;
		}
	}
	histogram->buckets.len = kept;
}

void histogram_merge(struct histogram *histogram, const struct histogram *more)
{
	if (!more->count)
		return;
	histogram->bounds_occurred =
		more->bounds_occurred && (histogram->bounds_occurred || !histogram->count);
	histogram->min = histogram->count ? MIN(histogram->min, more->min) : more->min;
	histogram->max = MAX(histogram->max, more->max);
	histogram->total += more->total;
	histogram->count += more->count;
	VEC_EACH(bucket, more->buckets)
		*VEC_PUSH(histogram->buckets) = *bucket;
	join_buckets(histogram);
}

/* Buckets of the two that overlap are joined, so that a value is in the same one on both sides. */
static void subtract_buckets(struct histogram *added, const struct histogram *now,
			     const struct histogram *before)
{
	for (size_t i = 0, old = 0; i < now->buckets.len;) {
		struct bucket joined = now->buckets.at[i++];
		uint64_t reach = joined.most, earlier = 0;

		for (;;) {
			if (old < before->buckets.len && before->buckets.at[old].least <= reach) {
				earlier += before->buckets.at[old].count;
				reach = MAX(reach, before->buckets.at[old].most);
				old++;
			} else if (i < now->buckets.len && now->buckets.at[i].least <= reach) {
				joined.count += now->buckets.at[i].count;
				joined.most = now->buckets.at[i++].most;
				reach = MAX(reach, joined.most);
			} else {
				break;
			}
		}
		joined.count -= MIN(joined.count, earlier);
		if (joined.count)
			*VEC_PUSH(added->buckets) = joined;
	}
}

struct histogram histogram_since(const struct histogram *now, const struct histogram *before)
{
	struct histogram added = { .count = now->count - MIN(now->count, before->count),
				   .total = now->total - MIN(now->total, before->total) };

	subtract_buckets(&added, now, before);
	if (!added.buckets.len)
		return added;
	added.min_is_bound = before->count && now->min >= before->min;
	added.max_is_bound = before->count && now->max <= before->max;
	added.min = added.min_is_bound ? added.buckets.at[0].least : now->min;
	added.max = added.max_is_bound ? added.buckets.at[added.buckets.len - 1].most : now->max;
	if (added.count == 1 && added.total >= added.min && added.total <= added.max) {
		added.min = added.max = added.total;
		added.min_is_bound = added.max_is_bound = false;
	}
	return added;
}

static struct percentile exactly(uint64_t value)
{
	return (struct percentile){ value, 0, value, value };
}

/* The smallest power of ten that is about as large as the error, so that one digit is in doubt. */
static uint64_t step_for(uint64_t error)
{
	uint64_t step = 1;

	while (error > 2 && step < error - error / 10)
		step *= 10;
	return step;
}

/* The middle of the bucket, rounded. It gets more digits only to stay within min and max. */
static struct percentile estimate(const struct histogram *histogram, const struct bucket *bucket)
{
	const uint64_t width = bucket->most - bucket->least, middle = bucket->least + width / 2;
	const uint64_t min = histogram->min_is_bound ? 0 : histogram->min;
	const uint64_t max = histogram->max_is_bound ? UINT64_MAX : histogram->max;
	struct percentile percentile = { middle, step_for(width - width / 2), bucket->least,
					 bucket->most };

	for (; percentile.step > 1; percentile.step /= 10) {
		const uint64_t down = middle % percentile.step, up = percentile.step - down;
		const bool can_fall = down <= middle - min && (down <= up || down <= width);
		const bool can_rise = up <= max - middle && (up <= down || up <= width);

		if (can_fall || can_rise) {
			percentile.value =
				can_fall && (down < up || !can_rise) ? middle - down : middle + up;
			break;
		}
	}
	return percentile;
}

struct percentile histogram_percentile(const struct histogram *histogram, unsigned percent)
{
	const struct bucket *bucket = histogram->buckets.at;
	uint64_t count = 0, rank;

	/* The kernel's buckets are read while they fill, and may be a little ahead of its count. */
	VEC_EACH(each, histogram->buckets)
		count += each->count;
	rank = (count * percent + 99) / 100;
	if (rank <= 1 && !histogram->min_is_bound)
		return exactly(histogram->min);
	if (rank >= count && !histogram->max_is_bound)
		return exactly(histogram->max);
	for (; rank > bucket->count; bucket++)
		rank -= bucket->count;
	if (bucket->least == bucket->most || (histogram->bounds_occurred && rank == 1))
		return exactly(bucket->least);
	if (histogram->bounds_occurred && rank == bucket->count)
		return exactly(bucket->most);
	return estimate(histogram, bucket);
}
