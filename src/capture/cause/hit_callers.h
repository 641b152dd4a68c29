/* Unwinds a hit's user stack as far as its row needs, and chooses the frame that is its site. */
#pragma once

#include "capture/sample/frame_names.h"
#include "kernel/engine/causes/engine_causes.h"

enum {
	HIT_CALLERS_MAX = 24
};

/* The frames that all hits of a class share. */
struct hit_callers {
	struct hit_caller {
		uint64_t address;
		struct named_code code;
	} at[HIT_CALLERS_MAX]; /* innermost first */
	size_t depth;
	size_t site;   /* among them, if there are any */
	bool doubtful; /* as in struct engine_site */
};

/* Also tells the engine how to know later hits that have the same callers. */
struct hit_callers hit_callers_find(struct frame_names *names, struct engine *engine,
				    const struct engine_hit *hit);
