/* CPU time, faults and switches from /proc and rusage, for when perf is refused altogether. */
#pragma once

#include "kernel/host/launch.h"
#include "kernel/host/thread_scan.h"
#include "kernel/perf/fallback.h"
#include "kernel/perf/target.h"

struct proc_usage_process;

/* A zeroed one is closed. */
struct proc_usage {
	const struct target *target; /* borrowed */
	unsigned needs;              /* enum figure bits */
	bool part_of_run; /* begun late or gated, so a total for the whole run cannot be placed */
	id_set pids;
	uint64_t listed_ns; /* on clock_since_boot(): when those were last seen */
	id_set threads;     /* if not empty, only these count, and not their children */
	struct thread_scan scan;
	VEC(struct proc_usage_process) processes; /* by pid */
	struct figures departed; /* of processes that left no parent to answer for them */
};

void proc_usage_open(struct proc_usage *usage, const struct target *target, unsigned needs);
void proc_usage_close(struct proc_usage *usage);

/* Sets figures[0], or for DETAIL_THREAD one for each of usage->threads that is still there. */
void proc_usage_read(struct proc_usage *usage, const struct launch *launch,
		     struct figures *figures);
