/*
 * For the profiler: opens its perf events on the target. Some sample, and the others tell what is
 * mapped where.
 */
#pragma once

#include <stdbool.h>

#include "kernel/engine/engine.h"
#include "kernel/perf/ring_set.h"
#include "kernel/perf/target.h"

/* Set the first three on a zeroed one. It borrows them. */
struct profile_events {
	const event_list *events; /* ready to sample */
	const struct target *target;
	struct engine *engine; /* NULL unless it keeps --in windows */
	struct ring_set ring_set;
	id_set processes; /* that a target of threads belongs to */
};

/* *settled is as for attach(). Close it whether or not this fails. */
int profile_events_open(struct profile_events *opened, bool on, bool *settled, struct error *error);
void profile_events_close(struct profile_events *opened);
