/* Adds up waits that are alike, for whoever makes or reads a RECORD_TIME. */
#pragma once

#include "stream/record.h"

/* A sum of times stops at 584 years instead of wrapping, so that no part ever exceeds its whole. */
static inline void time_add(uint64_t *sum, uint64_t more)
{
	if (__builtin_add_overflow(*sum, more, sum))
		*sum = UINT64_MAX;
}

/* Leaves the key of `sum` alone. */
static inline void timed_wait_add(struct timed_wait *sum, const struct timed_wait *more)
{
	time_add(&sum->ns, more->ns);
	time_add(&sum->count, more->count);
	if (more->longest_ns > sum->longest_ns) {
		sum->longest_ns = more->longest_ns;
		sum->longest_start_ns = more->longest_start_ns;
	}
}
