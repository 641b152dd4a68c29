/* Sets a software event against its sibling tracepoints, where they count the same things. */
#pragma once

#include "explain/relation.h"
#include "model/difference.h"

/* The listed software event under which this tracepoint is shown, or NULL. */
const struct model_event *siblings_parent(const struct model *model,
					  const struct model_event *event);

/* Whether the totals of a software event and its sibling count different things on this target. */
bool siblings_are_unlike(const struct model *model, const struct model_event *event,
			 const struct model_event *sibling);

struct sibling_sum {
	int64_t extra;   /* the tracepoints' sum, less the software event */
	size_t siblings; /* how many were summed */
};

/* False unless all of the event's siblings are counted, and count the same things as it does. */
bool siblings_sum(const struct difference *totals, const struct model_event *event,
		  struct sibling_sum *result);

/* Fills in up to COMPARISONS_MOST for the event, and returns how many. */
size_t siblings_compare(const struct difference *totals, const struct findings *findings,
			const char *canonical, bool recorded, struct comparison *comparisons);

/* A sibling tracepoint says much what its software event does, so a table drops it first. */
bool siblings_repeats_another(const struct model *model, const struct model_event *event);
