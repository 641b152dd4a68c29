#include "model/window/histogram.h"

#include <string.h>
#include <sys/param.h>

enum {
	SIGNIFICANT_BITS = 8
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

		if (histogram->buckets.at[middle].largest < floor)
			low = middle + 1;
		else
			high = middle;
	}
	if (low < histogram->buckets.len &&
	    bucket_floor(histogram->buckets.at[low].largest) == floor)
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

	bucket->largest = MAX(bucket->largest, value);
	bucket->count++;
	histogram->min = histogram->count ? MIN(histogram->min, value) : value;
	histogram->max = MAX(histogram->max, value);
	histogram->total += value;
	histogram->count++;
}

uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent)
{
	uint64_t rank = 0, seen = 0;

	/* The kernel's buckets are read while they fill, and may be a little ahead of its count. */
	VEC_EACH(bucket, histogram->buckets)
		rank += bucket->count;
	rank = (rank * percent + 99) / 100;
	VEC_EACH(bucket, histogram->buckets) {
		seen += bucket->count;
		if (seen >= rank)
			return bucket->largest;
	}
	return histogram->max;
}
