/* Unwinds a hit's user stack as far as its row needs, and chooses the frame that is its site. */
#pragma once

#include "kernel/engine/causes/engine_causes.h"
#include "kernel/symbol/symbolizer.h"

enum {
	HIT_CALLERS_MAX = 24
};

/* The frames that all hits of a class share. */
struct hit_callers {
	uint64_t addresses[HIT_CALLERS_MAX]; /* innermost first */
	bool in_c_library[HIT_CALLERS_MAX];
	size_t depth;
	size_t site;   /* among them, if there are any */
	bool doubtful; /* as in struct engine_site */
};

/* Also tells the engine how to know later hits that have the same callers. */
struct hit_callers hit_callers_find(struct symbolizer *symbolizer, struct engine *engine,
				    const struct engine_hit *hit);
