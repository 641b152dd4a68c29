/*
 * Keeps what each event counted while it was switched on. The counters themselves always run:
 * opening or closing a window is one reading, whatever the source, and the difference between two
 * readings is added to the totals if the event was on in between.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "capture/count/counter_set.h"
#include "capture/sample/causes.h"
#include "kernel/engine/engine_reader.h"
#include "stream/stream.h"

typedef VEC(struct count) count_list;

/* One event; its position in the meter is its id in the stream. */
struct gauge {
	struct batch *batch;
	size_t index;      /* in the batch */
	size_t first_cell; /* in the totals */
	uint32_t first_slot;
	size_t cells;
	size_t lane; /* plus one, if the engine counts it for the meter */
	bool on;
	bool was_on; /* at some time, so it has a value */
	/* What the stream last heard of it. */
	uint8_t told_status;
	size_t told_note;
};

/* Set `stream` and `launch` on a zeroed one. */
struct meter {
	const struct stream *stream;
	const struct launch *launch;
	VEC(struct batch *) batches;
	VEC(struct gauge) gauges;
	count_list totals; /* laid out as in a reading */
	count_list latest; /* the same cells, ungated */
	uint32_t slots;
	uint32_t first_cpu_slot; /* plus one; 0 while there are none */
	struct harvest harvest;
	struct why *why; /* or NULL */
	bool fed;      /* the totals are the engine's, and the batches only give the whole run's */
	bool narrowed; /* by --in */
	bool inside;   /* narrowed but not fed: a window is open. Read before changing it */
	bool entered;  /* narrowed: some window has opened, so the totals have a value */
	count_list origins; /* by event: its ungated sum when the run began */
	uint64_t read_ns;   /* the time of the latest reading */
	uint64_t open_ns;   /* how long any event has been on */
};

/* Takes over the batch, and counts from its latest reading on. Call meter_tell() next. */
void meter_add(struct meter *meter, struct batch *batch, bool on);
void meter_remove(struct meter *meter, size_t id);
void meter_free(struct meter *meter);

struct event *meter_event(const struct meter *meter, size_t id);
bool meter_is_on(const struct meter *meter);

/* Forgets what was counted before the run began. */
void meter_restart(struct meter *meter);

/* Brings the totals up to now. Do this just before switching anything. */
void meter_read(struct meter *meter);

/* Switches the events that answer to `name`, or all of them if it is NULL. */
void meter_switch(struct meter *meter, const char *name, bool on);
bool meter_knows(const struct meter *meter, const char *name);

/* Sets `sums` to the total of each event over all its slots. */
void meter_sum(const struct meter *meter, count_list *sums);

/* Sets `sums` to what each event has counted since the start, whatever was open. */
void meter_sum_whole(const struct meter *meter, count_list *sums);

/* Brings the engine's gate in line with the events'. */
void meter_sync_engine(struct meter *meter);

/* Describes to the stream the events that are new, or whose status or note has changed. */
void meter_tell(struct meter *meter);
