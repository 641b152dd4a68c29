/* One window name in detail: its latest instances, and how an event is spread over them. */
#pragma once

#include "model/model.h"
#include "ui/widgets/list.h"

/* Newest first. The events after `event` get the columns that there is room for. */
void instances_draw(struct list *list, struct area area, const struct model *model,
		    const struct window_row *window, size_t event, bool focused);

/* `column` may be NULL. */
void instances_draw_histogram(struct area area, const struct event_info *info,
			      const struct window_column *column);

/* Without BPF, a region goes over the control channel, and its kind gets an asterisk. */
bool instances_cover_target(const struct window_row *window);
void instances_draw_name(struct pen name, struct pen kind, const struct model *model,
			 const struct window_row *window);
/* Draws nothing for a window whose errors are not known. */
void instances_draw_errors(struct pen pen, const struct window_row *window);

/* For a row that lists no instances: a line for each event. */
void instances_draw_summary(struct area area, const struct model *model,
			    const struct window_row *window);

/* Why window_column() has nothing for that event. */
const char *instances_reason(const struct window_row *window, const struct event_info *info,
			     size_t event);
