/*
 * Exact counts by thread and by process. Adding to them and ending a span cost in proportion to
 * the tasks that changed, however many the table holds. To list them, use task_query.h.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"
#include "model/span.h"
#include "stream/record.h"

enum {
	TASK_COUNT_ROWS_MAX = 100000, /* past this, the first to have exited joins the remainder */
	TASK_COUNT_COLUMNS_MAX = 64 + TIME_PARTS + 1,
	TASK_COUNT_REMAINDER = 0, /* its position in a set */
};

#define TASK_COUNT_REMAINDER_NAME "(remainder)"

struct task_count_cell {
	uint64_t spans[SPANS];
	uint64_t pending[SPANS]; /* for the span that the next such reading ends */
};

/* A thread, a process (whose tid is its pid), or the remainder (whose ids are 0). */
struct task_count {
	int32_t pid, tid;
	uint64_t birth_ns;   /* 0 in a recording of format 1 */
	uint64_t generation; /* how many rows of the set had these ids before it */
	char comm[16];       /* the latest; untrusted */
	uint64_t serial;     /* in order of appearance: ids and positions are both reused */
	bool exited;
	uint64_t exited_ns;
	VEC(struct task_count_cell) cells; /* by column; use task_count_cell() */

	size_t process;          /* of a thread: its position, as long as */
	uint64_t process_serial; /* the row there has this serial */
	size_t threads;          /* of a process */
	size_t live;             /* how many of those have not exited; for a thread, 1 or 0 */
	bool leader_exited;

	bool is_pending[SPANS], is_queued;
	size_t next_queued;
};

typedef VEC(size_t) position_list;

struct task_count_index;

struct task_count_set {
	VEC(struct task_count) rows;  /* empty, or the remainder and then the tasks */
	position_list changed[SPANS]; /* in each span; for the run, since the reading before */
	position_list pending[SPANS];
	uint64_t folded; /* how many tasks have joined the remainder */
	uint64_t serials;
	size_t first_queued, last_queued; /* those that exited, oldest first; 0 for none */
	struct task_count_index *index;
};

/* A zeroed one is empty. Both sets add up to the same counts. */
struct task_count_table {
	struct task_count_set threads, processes;
	size_t columns;
	size_t time_column; /* plus one: the first of TIME_PARTS; 0 if time is not split by task */
	size_t queued_column; /* plus one: of MEASURE_OF_QUEUED; 0 if there is none */
};

/* `values` has one for each of the table's columns. */
void task_counts_add(struct task_count_table *table, const struct task_count_head *head,
		     const uint64_t *values, uint64_t time_ns);
void task_counts_end_span(struct task_count_table *table, enum span span);

/* The generation that the next task with those ids will have. */
uint64_t task_counts_next_generation(const struct task_count_set *set, int32_t pid, int32_t tid);
/* The last to be born of the tasks that had those ids, or NULL. */
const struct task_count *task_counts_find(const struct task_count_set *set, int32_t pid,
					  int32_t tid);
/* The task with those ids and that birth, or with a birth of 0 the last to be born. May be NULL. */
const struct task_count *task_counts_find_born(const struct task_count_set *set, int32_t pid,
					       int32_t tid, uint64_t birth_ns);
/* Even of a set that is still empty. */
const struct task_count *task_counts_remainder(const struct task_count_set *set);

struct task_count_cell task_count_cell(const struct task_count *task, size_t column);
/* Without the engine, a table holds nothing but time. */
bool task_counts_has_events(const struct task_count_table *table);
/* Its time does not count, since that passes for every task. */
bool task_count_is_zero(const struct task_count_table *table, const struct task_count *task,
			enum span span);

/* The position of a thread's process, which is the remainder once that was folded. */
size_t task_counts_process_of(const struct task_count_table *table,
			      const struct task_count *thread);

/* Gives a table that was copied by assignment its own memory. */
void task_counts_unshare(struct task_count_table *table);
void task_counts_free(struct task_count_table *table);
