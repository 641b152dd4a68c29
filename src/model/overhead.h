/* What observing has cost the target. */
#pragma once

#include "model/model.h"

struct overhead {
	uint64_t cpu_ns; /* a low estimate; 0 in a run without the engine */
	uint64_t of_ns;
	bool of_cpu_time; /* `of_ns` is the target's CPU time, and otherwise the length of the run
			   */
};

struct overhead overhead_of(const struct model *model);

/* A sentence that gives its size, or nothing if it is too small to matter. */
struct note overhead_describe(const struct model *model);
