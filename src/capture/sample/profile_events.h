/*
 * For the profiler: opens its perf events on the target. Some sample, and the others tell what is
 * mapped where.
 */
#pragma once

#include <stdbool.h>

#include "capture/sample/profile_plan.h"
#include "kernel/engine/engine.h"
#include "kernel/perf/ring_set.h"
#include "kernel/perf/target.h"

struct sampler_id {
	uint64_t id;    /* perf's */
	uint32_t event; /* in the plan */
};

/* Set the first three on a zeroed one. It borrows them. */
struct profile_events {
	struct profile_plan *plan; /* which opening completes */
	const struct target *target;
	struct engine *engine; /* NULL unless it keeps --in windows */
	struct ring_set ring_set;
	id_set processes;           /* that a target of threads belongs to */
	const struct event *failed; /* the last that could not be opened */
	/* Under the ring set's lock, in order of id. Samples outlast their writer, so none is
	 * removed. */
	VEC(struct sampler_id) ids;
};

/* *settled is as for attach(). Close it whether or not this fails. */
int profile_events_open(struct profile_events *opened, bool on, bool *settled, struct error *error);
void profile_events_close(struct profile_events *opened);

/* Where several events are sampled: which of them has the id that a sample carries. */
uint32_t profile_events_identify(struct profile_events *opened, uint64_t id);
