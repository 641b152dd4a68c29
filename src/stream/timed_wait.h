/* Adds up waits that are alike, for whoever makes or reads a RECORD_TIME. */
#pragma once

#include "stream/record.h"

/* Leaves the key of `sum` alone. */
static inline void timed_wait_add(struct timed_wait *sum, const struct timed_wait *more)
{
	sum->ns += more->ns;
	sum->count += more->count;
	if (more->longest_ns > sum->longest_ns) {
		sum->longest_ns = more->longest_ns;
		sum->longest_start_ns = more->longest_start_ns;
	}
}
