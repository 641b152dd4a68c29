/* Sparklines, bars and charts. All start from zero, and anything above zero leaves a mark. */
#pragma once

#include <stddef.h>

#include "event/event.h"
#include "model/load.h"
#include "ui/widgets/pen.h"

/* A rate in each of the latest periods, oldest first. */
struct series {
	double values[HISTORY_LENGTH]; /* negative where there is no value */
	uint64_t ends_ns[HISTORY_LENGTH];
	size_t length;
};

/*
 * From a history with a rate for each of the latest refreshes of `load`. The sliver with which a
 * run starts or ends joins its neighbour, since its rate would set the scale for all.
 */
struct series series_make(const double *rates, size_t length, const struct load *load);

/*
 * These put the newest value at the right edge, and widen a short series to fill the room. `ink` is
 * the first of INK_SHADES, which go from low to high.
 */
void chart_sparkline(struct pen pen, enum ink ink, const struct series *series);
/* With a scale and a time axis. */
void chart_history(struct area area, enum ink ink, const struct series *series,
		   const struct event_info *info);

/* Fills the pen with a gauge. `share` is from 0 to 1. */
void chart_meter(struct pen pen, double share);
void chart_bar(struct pen pen, enum ink ink, double part, double whole);
