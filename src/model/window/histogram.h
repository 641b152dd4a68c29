/*
 * The distribution of one event over a window's instances, in bounded memory. Count, total, min and
 * max are exact. A percentile is known only to lie in a bucket, and is rounded to match.
 *
 * Values that agree in their top nine bits share a bucket, which puts a rounded percentile within
 * 1% of the true one. The kernel's buckets are that fine for wall time, and wider for events.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"
#include "stream/record.h"

/* A zeroed one is empty. Free with VEC_FREE(buckets). */
struct histogram {
	uint64_t count, total, min, max;
	VEC(struct bucket) buckets;      /* ascending; none is empty */
	bool bounds_occurred;            /* each bucket's bounds are among its values */
	bool min_is_bound, max_is_bound; /* and may not have occurred; see histogram_since() */
	bool coarse; /* values share a bucket by their top five bits; set it while it is empty */
};

struct percentile {
	uint64_t value;       /* never outside the histogram's min and max */
	uint64_t step;        /* the power of ten that it is rounded to; 0 if it is exact */
	uint64_t least, most; /* the true one is within these */
};

void histogram_add(struct histogram *histogram, uint64_t value);
/* Adds all the values of `more`, whose buckets may be cut differently. */
void histogram_merge(struct histogram *histogram, const struct histogram *more);

/*
 * The values that were added since `before`, an earlier state of the same histogram whose buckets
 * may be cut differently. Its extremes are exact only if they are new ones. The caller frees it.
 */
struct histogram histogram_since(const struct histogram *now, const struct histogram *before);

/* By nearest rank. The histogram must have a bucket. */
struct percentile histogram_percentile(const struct histogram *histogram, unsigned percent);
