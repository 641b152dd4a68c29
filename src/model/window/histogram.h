/*
 * The distribution of one event over a window's instances, in bounded memory. Values that agree
 * in their top eight bits share a bucket, so a percentile is a value that really occurred and is
 * at most 0.8% above the true one. Count, total, min and max are exact.
 * A histogram that the kernel kept has wider buckets, whose values are within 6.25%.
 */
#pragma once

#include <stdint.h>

#include "base/alloc.h"

struct bucket {
	uint64_t largest; /* the largest value that fell in it */
	uint64_t count;
};

/* A zeroed one is empty. Free with VEC_FREE(buckets). */
struct histogram {
	uint64_t count, total, min, max;
	VEC(struct bucket) buckets; /* ascending; none is empty */
};

void histogram_add(struct histogram *histogram, uint64_t value);

/* By nearest rank. The histogram must have a bucket. */
uint64_t histogram_percentile(const struct histogram *histogram, unsigned percent);
