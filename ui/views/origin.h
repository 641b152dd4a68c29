/* The pane below the Events table: where the selected event comes from, and when it happened. */
#pragma once

#include "ui/ui.h"

/* The fewest lines in which the pane says what it has to say. */
enum {
	ORIGIN_LINES = 8
};

void origin_draw(struct ui *ui, const struct model *model, const struct model_event *event,
		 struct area area);
