/* The pane below the Events table: where the selected event comes from, and when it happened. */
#pragma once

#include "ui/ui.h"

/* The fewest lines in which the pane says what it has to say. */
enum {
	ORIGIN_LINES = 8,
	ORIGIN_WITH_CAUSES = 5, /* its first sentence, and the largest cause beside the rest */
};

/* The lines that it needs to name the origin, and to show the event's causes and windows if any. */
int origin_least(const struct ui *ui, const struct model *model, const struct model_event *event);

/* With `busy`, the event is a clock whose chart is to leave out idle time. */
void origin_draw(struct ui *ui, const struct model *model, const struct model_event *event,
		 bool busy, struct area area);
