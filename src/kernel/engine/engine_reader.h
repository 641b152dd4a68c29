/*
 * Reads what the BPF engine has counted from the memory that it shares, and turns that into totals
 * and into records of tasks and windows.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "kernel/engine/engine.h"
#include "stream/stream.h"

struct harvested_task {
	uint32_t version;
	bool told;
	uint64_t values[ENGINE_LANES];
};

/* Set `engine`, `stream` and `tallies` on a zeroed one. */
struct harvest {
	struct engine *engine; /* NULL for none; owned */
	const struct stream *stream;
	bool tallies;                  /* somebody wants each thread's counts */
	uint64_t totals[ENGINE_LANES]; /* of all tasks, as last harvested */
	uint64_t untold[ENGINE_LANES]; /* of tallies that were dropped, and go to the remainder */
	uint64_t tally_records;
	VEC(struct harvested_task) tasks; /* by slot */
	VEC(uint64_t) row_marks;          /* by row: count plus unfinished, when it was last told */
	uint64_t instances;               /* how many have been looked at */
	uint64_t skipped_runs;
	VEC(uint64_t) words; /* room for building a record */
	bool finished;       /* the run has ended, so nothing may be dropped */
};

/*
 * Brings the totals up to date, tells the tallies, and frees dead tasks' slots. Without `flush`,
 * tasks that are on a CPU stand as they did at their last switch.
 */
void harvest_tasks(struct harvest *harvest, bool flush);

/* Tells of the threads that an attached target has, so that one that never runs has a row too. */
void harvest_introduce(struct harvest *harvest, const struct target *target);

/* Fills in the row's name, and returns its kind. */
enum window_kind harvest_describe_row(const struct engine *engine, size_t row, char *name,
				      size_t size);

/* Tells the rows and the instances that are new. */
void harvest_rows(struct harvest *harvest);

/* Stops the engine, whose gate must be closed, and tells the rows with what never finished. */
void harvest_finish(struct harvest *harvest);

void harvest_losses(const struct harvest *harvest, struct losses *lost);
void harvest_free(struct harvest *harvest);
