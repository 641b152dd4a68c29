/*
 * Reads what the BPF engine has counted from the memory that it shares, and turns that into totals
 * and into records of tasks and windows.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "kernel/engine/engine.h"
#include "stream/stream.h"

struct known_task {
	uint32_t version;
	bool told;
	uint64_t values[ENGINE_LANES];
};

/* Set `engine`, `stream` and `task_counts` on a zeroed one. */
struct engine_reader {
	struct engine *engine; /* NULL for none; owned */
	const struct stream *stream;
	bool task_counts;              /* somebody wants each thread's counts */
	uint64_t totals[ENGINE_LANES]; /* of all tasks, as last read */
	uint64_t untold[ENGINE_LANES]; /* of task counts that were dropped, and go to the remainder
					*/
	uint64_t task_count_records;
	VEC(struct known_task) tasks; /* by slot */
	VEC(uint64_t) row_marks;      /* by row: count plus unfinished, when it was last told */
	uint64_t instances;           /* how many have been looked at */
	uint64_t skipped_runs;
	VEC(uint64_t) words; /* room for building a record */
	bool finished;       /* the run has ended, so nothing may be dropped */
};

/*
 * Brings the totals up to date, tells the task counts, and frees dead tasks' slots. Without
 * `flush`, tasks that are on a CPU stand as they did at their last switch.
 */
void engine_reader_tasks(struct engine_reader *reader, bool flush);

/* Tells of the threads that an attached target has, so that one that never runs has a row too. */
void engine_reader_introduce(struct engine_reader *reader, const struct target *target);

/* Fills in the row's name, and returns its kind. */
enum window_kind engine_reader_describe_row(const struct engine *engine, size_t row, char *name,
					    size_t size);

/* Tells the rows and the instances that are new. */
void engine_reader_rows(struct engine_reader *reader);

/* Stops the engine, whose gate must be closed, and tells the rows with what never finished. */
void engine_reader_finish(struct engine_reader *reader);

void engine_reader_losses(const struct engine_reader *reader, struct losses *lost);
void engine_reader_free(struct engine_reader *reader);
