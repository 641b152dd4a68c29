/*
 * The functions that a JIT lists in /tmp/perf-PID.map, a line for each: START SIZE NAME, the
 * numbers in hexadecimal. Anybody can write there, so nothing about the file is trusted. Its lines
 * have no times, so each is dated by the two looks at the file between which it appeared.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "kernel/symbol/address_space.h"

enum {
	JIT_MAP_BYTES_MAX = 64 << 20 /* code that runs once a map is larger has no name */
};

/* The maps of the programs that were asked about most lately. A zeroed one is empty. */
struct jit_maps {
	struct jit_map *each;
	uint64_t expiries, noted_ns;
	size_t held_folders;
	pid_t too_large_pid; /* of a program whose map has passed the limit, or 0 */
};

struct jit_function {
	const char *name; /* or NULL. Valid until the next call of any of these */
	uint64_t start;
	/*
	 * Otherwise ask again later: the name is yet to be written, or may turn out to have been
	 * written by the next program with that pid.
	 */
	bool is_final;
};

/* What lay at that address at that time. */
struct jit_function jit_maps_find(struct jit_maps *maps, const struct program_life *program,
				  uint64_t address, uint64_t time_ns);

/* While this stays the same, no answer for that program becomes final. It ran at `time_ns`. */
uint64_t jit_maps_version(struct jit_maps *maps, const struct program_life *program,
			  uint64_t time_ns);

/*
 * Makes the next lookup in each map read what has been written to it since the last. The caller
 * knows of every fork and exec up to `noted_ns`.
 */
void jit_maps_expire(struct jit_maps *maps, uint64_t noted_ns);

void jit_maps_free(struct jit_maps *maps);
