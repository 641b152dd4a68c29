/* The series of each window: a histogram of its wall time, and what it counted. */
#pragma once

#include "output/prometheus/event_series.h"

enum {
	WINDOW_SERIES_NAMES_MAX = 128 /* later names share WINDOW_OVERFLOW, one for each kind */
};

/* `admitted` remembers which windows have series of their own. */
void window_series_add(struct intern *admitted, const struct event_series *events,
		       struct exposition *set, const struct model *model);
