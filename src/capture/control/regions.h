/*
 * Regions whose markers come over a control channel, for want of BPF. They nest thread by thread,
 * but each holds what the whole target counted while it was open. Its time is its own thread's.
 * Those whose end is skipped are treated as in kernel/engine/bpf/windows/regions.h.
 */
#pragma once

#include <stdint.h>

#include "base/file.h"
#include "capture/control/gate.h"
#include "capture/count/proc_time.h"

struct region_stack;
struct unbalanced_region;

/* Set `gate` and `globs` on a zeroed one. */
struct regions {
	struct gate *gate;
	const name_list *globs;
	struct proc_time *time;           /* NULL unless time is being split */
	VEC(struct region_stack) threads; /* those that are in a region */
	size_t open;                      /* regions that a glob selects */
	VEC(struct unbalanced_region) unbalanced;
	uint64_t lost_edges;
};

void regions_begin(struct regions *regions, uint32_t tid, const char *name);
void regions_end(struct regions *regions, uint32_t tid);

/* Closes what is still open as unfinished, at the accumulator's latest reading. */
void regions_finish(struct regions *regions);
void regions_free(struct regions *regions);
