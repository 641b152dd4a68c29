/*
 * The functions that a JIT lists in /tmp/perf-PID.map, a line for each: START SIZE NAME, the
 * numbers in hexadecimal. Anybody can write there, so nothing about the file is trusted.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/alloc.h"

/* The maps of the processes that were asked about most lately. A zeroed one is empty. */
struct jit_maps {
	VEC(struct jit_map) each;
	uint64_t expiries;
};

/* NULL if there is none, or no file yet. Valid until the next call of any of these. */
const char *jit_maps_find(struct jit_maps *maps, pid_t pid, uint64_t address);

/* Makes the next lookup in each map read what has been written to it since the last. */
void jit_maps_expire(struct jit_maps *maps);

/* For a pid that now stands for another program. */
void jit_maps_forget(struct jit_maps *maps, pid_t pid);
void jit_maps_free(struct jit_maps *maps);
