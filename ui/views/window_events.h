/* The table of windows by one event: a row per name, with that event's figures. */
#pragma once

#include "model/model.h"
#include "ui/widgets/list.h"

/* A row's key is its position in the model. Takes at most `height` lines below a rule. */
void window_events_draw(struct list *list, const struct model *model, size_t event,
			struct area *area, int height);
