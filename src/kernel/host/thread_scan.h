/* Follows the threads of some processes through /proc, from one look to the next. */
#pragma once

#include "base/ids.h"
#include "event/task.h"
#include "kernel/host/procfs.h"

/* A value that changes whenever that thread runs. */
struct thread_mark {
	pid_t tid;
	uint64_t value;
};

typedef VEC(struct thread_mark) thread_mark_list;

struct thread_scan_entry {
	struct task_sample sample;            /* figures since the thread was born */
	uint64_t base[TASK_FIGURES];          /* for the caller; kept while the thread lives */
	uint64_t base_totals[PROCESS_TOTALS]; /* likewise */
	struct proc_turns turns;
	uint64_t mark, process_cpu_ns; /* just before it was last looked at; 0 for none */
};

/* A zeroed one is empty. Free it with VEC_FREE(threads). */
struct thread_scan {
	VEC(struct thread_scan_entry) threads; /* by pid, then tid */
	uint64_t totals[TASK_FIGURES];         /* of every thread ever seen, as it was last seen */
	uint64_t born_by_ns;         /* unless it is 0, threads that were born later are left out */
	bool with_disk, with_totals; /* each costs a file more for what has run */
	/* For the next look, or NULL: by tid, all threads that have run since the first one. */
	const thread_mark_list *marks;
};

/* Looks at the threads of `pids`, or only at those in `only` unless that is NULL. */
void thread_scan_take(struct thread_scan *scan, const id_set *pids, const id_set *only);

void thread_scan_sort_marks(thread_mark_list *marks);

/* Adds the processes that these threads belong to. */
void thread_scan_processes_of(const id_set *tids, id_set *pids);
