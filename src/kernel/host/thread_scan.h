/* Follows the threads of some processes through /proc, from one look to the next. */
#pragma once

#include "base/ids.h"
#include "event/task.h"
#include "kernel/host/procfs.h"

struct thread_scan_entry {
	struct task_sample sample;   /* figures since the thread was born */
	uint64_t base[TASK_FIGURES]; /* for the caller; kept while the thread lives */
	struct proc_turns turns;
};

/* A zeroed one is empty. Free it with VEC_FREE(threads). */
struct thread_scan {
	VEC(struct thread_scan_entry) threads; /* by pid, then tid */
	uint64_t totals[TASK_FIGURES];         /* of every thread ever seen, as it was last seen */
	uint64_t born_by_ns; /* unless it is 0, threads that were born later are left out */
};

/* Looks at the threads of `pids`, or only at those in `only` unless that is NULL. */
void thread_scan_take(struct thread_scan *scan, const id_set *pids, const id_set *only);

/* Adds the processes that these threads belong to. */
void thread_scan_processes_of(const id_set *tids, id_set *pids);
