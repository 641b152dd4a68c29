/*
 * Keeps what each event counted while it was switched on. The counters themselves always run:
 * opening or closing a window is one reading, whatever the source, and the difference between two
 * readings is added to the totals if the event was on in between.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "capture/count/count_mode.h"
#include "capture/count/counter_set.h"
#include "kernel/engine/engine.h"
#include "stream/stream.h"

typedef VEC(struct count) count_list;

/* One event; its position in the accumulator is its id in the stream. */
struct accumulator_entry {
	struct counter_set *set;
	size_t index;      /* in the counter set */
	size_t first_cell; /* in the totals */
	uint32_t first_slot;
	size_t cells;
	bool by_engine;
	bool on;
	bool was_on; /* at some time, so it has a value */
	/* What the stream last heard of it. */
	uint8_t told_status;
	size_t told_note;
};

/* Set `stream`, `launch`, `mode` and `engine` on a zeroed one. */
struct accumulator {
	const struct stream *stream;
	const struct launch *launch;
	VEC(struct counter_set *) sets;
	VEC(struct accumulator_entry) entries;
	count_list totals; /* laid out as in a reading */
	count_list latest; /* the same cells, ungated */
	uint32_t slots;
	uint32_t first_cpu_slot; /* plus one; 0 while there are none */
	enum count_mode mode;
	struct engine *engine; /* owned, or NULL */
	bool inside;  /* COUNT_BY_PERF_IN_REGIONS: a region is open. Read before changing it */
	bool entered; /* narrowed: some window has opened, so the totals have a value */
	count_list origins; /* by event: its ungated sum when the run began */
	uint64_t read_ns;   /* the time of the latest reading */
	uint64_t open_ns;   /* how long any event has been on */
};

/* Takes over the set, and counts from its latest reading on. Call accumulator_tell() next. */
void accumulator_add(struct accumulator *accumulator, struct counter_set *set, bool on);
void accumulator_remove(struct accumulator *accumulator, size_t id);
void accumulator_free(struct accumulator *accumulator);

struct event *accumulator_event(const struct accumulator *accumulator, size_t id);
bool accumulator_is_on(const struct accumulator *accumulator);

/* Forgets what was counted before the run began. */
void accumulator_restart(struct accumulator *accumulator);

/* Brings the totals up to now. Do this just before switching anything. */
void accumulator_read(struct accumulator *accumulator);

/* Switches the events that answer to `name`, or all of them if it is NULL. */
void accumulator_switch(struct accumulator *accumulator, const char *name, bool on);
bool accumulator_knows(const struct accumulator *accumulator, const char *name);

/* Sets `sums` to the total of each event over all its slots. */
void accumulator_sum(const struct accumulator *accumulator, count_list *sums);

/* Sets `sums` to what each event has counted since the start, whatever was open. */
void accumulator_sum_whole(const struct accumulator *accumulator, count_list *sums);

/* Brings the engine's gate in line with the events'. */
void accumulator_sync_engine(struct accumulator *accumulator);

/* Describes to the stream the events that are new, or whose status or note has changed. */
void accumulator_tell(struct accumulator *accumulator);
