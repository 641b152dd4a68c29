/* CPU time, faults and switches from /proc and rusage, for when perf is refused altogether. */
#pragma once

#include "kernel/host/launch.h"
#include "kernel/host/thread_scan.h"
#include "kernel/perf/fallback.h"
#include "kernel/perf/target.h"

struct usage_process;

/* A zeroed one is closed. */
struct usage {
	const struct target *target; /* borrowed */
	unsigned needs;              /* enum figure bits */
	bool part_of_run; /* begun late or gated, so a total for the whole run cannot be placed */
	id_set pids;
	id_set threads; /* if not empty, only these count, and not their children */
	struct census census;
	VEC(struct usage_process) processes; /* by pid */
	struct figures departed; /* of processes that left no parent to answer for them */
};

void usage_open(struct usage *usage, const struct target *target, unsigned needs);
void usage_close(struct usage *usage);

/* Sets figures[0], or for DETAIL_THREAD one for each of usage->threads that is still there. */
void usage_read(struct usage *usage, const struct launch *launch, struct figures *figures);
