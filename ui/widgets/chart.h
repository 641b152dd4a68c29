/* Sparklines, bars and charts. All start from zero, and anything above zero leaves a mark. */
#pragma once

#include <stddef.h>

#include "event/event.h"
#include "model/load.h"
#include "ui/widgets/pen.h"

struct series {
	const double *values; /* oldest first; negative where there is no value */
	size_t length;
};

/* The newest values that fit in `width` cells, and the largest of them. */
struct series series_tail(struct series series, int width);
double series_peak(struct series series);

/* These put the newest value at the right edge. */
void chart_sparkline(struct pen pen, enum ink ink, struct series series);
void chart_columns(struct area area, enum ink ink, struct series series);
/* Columns of an event's rate in each refresh, with a scale, and a time axis from `load`. */
void chart_history(struct area area, enum ink ink, struct series series,
		   const struct event_info *info, const struct load *load);

/* Fills the pen with a gauge. `share` is from 0 to 1. */
void chart_meter(struct pen pen, double share);
void chart_bar(struct pen pen, enum ink ink, double part, double whole);
