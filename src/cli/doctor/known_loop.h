/*
 * The program that `doctor --counters` measures, which is evtop itself as `evtop known-loop`.
 * Each turn of its loop is two instructions, of which one is a branch.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#if defined(__x86_64__) || defined(__aarch64__)
#define KNOWN_LOOP_EXISTS true
#else
#define KNOWN_LOOP_EXISTS false
#endif

enum {
	KNOWN_LOOP_INSTRUCTIONS = 2,
	KNOWN_LOOP_BRANCHES = 1,
};

/* With --children, a child of each name runs beside the other, and the second does twice the turns.
 */
#define KNOWN_LOOP_FIRST "evtop-loop-1"
#define KNOWN_LOOP_SECOND "evtop-loop-2"

/* At least one turn. */
void known_loop_run(uint64_t turns);
