/* How a row's wall time, or one event, is spread over its instances, on a logarithmic axis. */
#pragma once

#include "model/model.h"
#include "ui/widgets/pen.h"

enum {
	DISTRIBUTION_LEAST = 5 /* lines */
};

/* `measure` is an event's id, or MEASURE_WALL. */
void distribution_draw(struct area area, const struct model *model, const struct window_row *window,
		       size_t measure);
