/* Sets the two sides of a relation against each other, where they count the same things. */
#pragma once

#include "explain/relation.h"
#include "ui/totals.h"

/* Whether the totals of a software event and its sibling count different things on this target. */
bool compare_is_unlike(const struct model *model, const struct model_event *event,
		       const struct model_event *sibling);

/* Fills in up to COMPARISONS_MOST for the event, and returns how many. */
size_t compare_event(struct totals totals, const struct findings *findings, const char *canonical,
		     bool recorded, struct comparison *comparisons);
