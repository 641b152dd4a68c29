#include "model/window/histogram.h"

#include <string.h>
#include <sys/param.h>

enum {
	SIGNIFICANT_BITS = 9
};

static uint64_t bucket_floor(uint64_t value)
{
	const int spare = 64 - __builtin_clzll(value | 1) - SIGNIFICANT_BITS;

	return spare > 0 ? value >> spare << spare : value;
}

static struct bucket *bucket_for(struct histogram *histogram, uint64_t value)
{
	const uint64_t floor = bucket_floor(value);
	size_t low = 0, high = histogram->buckets.len;
	struct bucket *bucket;

	while (low < high) {
		const size_t middle = (low + high) / 2;

		if (histogram->buckets.at[middle].most < floor)
			low = middle + 1;
		else
			high = middle;
	}
	if (low < histogram->buckets.len && bucket_floor(histogram->buckets.at[low].most) == floor)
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
	struct percentile percentile = { middle, step_for(width - width / 2), bucket->least,
					 bucket->most };

	for (; percentile.step > 1; percentile.step /= 10) {
		const uint64_t down = middle % percentile.step, up = percentile.step - down;
		const bool can_fall =
			down <= middle - histogram->min && (down <= up || down <= width);
		const bool can_rise = up <= histogram->max - middle && (up <= down || up <= width);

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
	if (rank <= 1 || rank >= count)
		return exactly(rank <= 1 ? histogram->min : histogram->max);
	for (; rank > bucket->count; bucket++)
		rank -= bucket->count;
	if (bucket->least == bucket->most || (histogram->bounds_occurred && rank == 1))
		return exactly(bucket->least);
	if (histogram->bounds_occurred && rank == bucket->count)
		return exactly(bucket->most);
	return estimate(histogram, bucket);
}
