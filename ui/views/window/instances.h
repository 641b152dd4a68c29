/* One window name in detail: its latest instances, or a summary of its events. */
#pragma once

#include "model/model.h"
#include "ui/widgets/list.h"

/* Newest first. The events after `event` get the columns that there is room for. */
void instances_draw(struct list *list, struct area area, const struct model *model,
		    const struct window_row *window, size_t event, bool focused);

/* A line for each event. */
void instances_draw_summary(struct area area, const struct model *model,
			    const struct window_row *window);
