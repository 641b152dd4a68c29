/*
 * The target's threads as /proc last showed them. These figures ignore the gate. To list a run's
 * tasks, use task_query.h.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"
#include "event/task.h"

enum {
	TASKS_EXITED_MAX = 1000 /* beyond this, the first to have exited are forgotten */
};

struct task {
	struct task_sample sample;  /* figures since the run began */
	double rates[TASK_FIGURES]; /* per second, between the last two scans */
	double total_rates[PROCESS_TOTALS];
	uint64_t exit_serial; /* in order of exit */
	uint64_t serial;      /* in order of appearance */
	bool exited;
};

/* A zeroed one is empty. */
struct task_table {
	VEC(struct task) threads; /* in the order of tasks_compare() */
	size_t live;
	bool used_disk;                /* any thread, at any time */
	uint64_t serials, old_serials; /* how many there are, and were before the last scan */
	uint64_t exits, scans, scanned_ns;
};

/* `samples` is every live thread, in the order of tasks_compare(). */
void tasks_update(struct task_table *table, const struct task_sample *samples, size_t count,
		  uint64_t time_ns);

/* The same, given a mark for each live thread that is unchanged, and all other live threads. */
void tasks_amend(struct task_table *table, const uint8_t *unchanged,
		 const struct task_sample *others, size_t count, uint64_t time_ns);

/* By process, then thread, and each of those by id, then birth. */
int tasks_compare(const struct task_sample *a, const struct task_sample *b);

/* That very thread, as another table has it. NULL if no scan has shown it. */
const struct task *tasks_find_same(const struct task_table *table,
				   const struct task_sample *thread);
/* The last to be born of the threads that had those ids, or NULL. */
const struct task *tasks_find(const struct task_table *table, int32_t pid, int32_t tid);
