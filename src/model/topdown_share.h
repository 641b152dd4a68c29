/*
 * The first level of top-down analysis: the shares of a pipeline's slots that retired an operation,
 * were wasted on a wrong guess, or stood empty for want of the front end or the back end.
 */
#pragma once

#include <stdbool.h>

enum topdown_event {
	/* Each of these four counts the slots of its own category. */
	TOPDOWN_RETIRING,
	TOPDOWN_BAD_SPEC,
	TOPDOWN_FE_BOUND,
	TOPDOWN_BE_BOUND,
	/* Before Ice Lake, the categories are derived from these five. */
	TOPDOWN_SLOTS_RETIRED,
	TOPDOWN_RECOVERY_BUBBLES,
	TOPDOWN_FETCH_BUBBLES,
	TOPDOWN_SLOTS_ISSUED,
	TOPDOWN_TOTAL_SLOTS,
	TOPDOWN_EVENTS,
};

/* Of one PMU, and each times its scale. */
struct topdown_counts {
	double slots[TOPDOWN_EVENTS];
	bool listed[TOPDOWN_EVENTS], known[TOPDOWN_EVENTS]; /* it is in the run; it has a value */
};

struct topdown_share {
	double fraction;
	const char *title, *tag, *key; /* "Frontend Bound", "frontend", "frontend_bound" */
};

/* Takes NAME or PMU/NAME/. Returns TOPDOWN_EVENTS for any other event. */
enum topdown_event topdown_event_of(const char *canonical);

/* The share that is shown beside that event. False if it has none, or a count is missing. */
bool topdown_share_of(const struct topdown_counts *counts, enum topdown_event event,
		      struct topdown_share *share);
