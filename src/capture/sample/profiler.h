/*
 * The source of samples. It has a thread of its own because finding symbols takes a while, and the
 * collector only tells it when windows opened and closed.
 */
#pragma once

#include <stdbool.h>

#include "capture/sample/profile_plan.h"
#include "kernel/engine/engine.h"
#include "stream/source.h"
#include "stream/stream.h"

/* The profiler borrows all that this points to. */
struct profiler_request {
	const struct profile_spec *spec;
	const event_list *events; /* the run's */
	const struct target *target;
	const struct stream *stream;
	struct engine *engine; /* NULL unless it keeps the --in windows */
	bool narrowed;         /* by --in */
	bool gate_open;
	bool escapes_perf; /* as in struct launch_program */
};

/*
 * Tells the stream what is sampled. If nothing can be, it says why and leaves *opened alone. It
 * fails only for want of descriptors, which the user can mend before the command runs.
 */
int profiler_open(struct source **opened, const struct profiler_request *request,
		  struct error *error);
