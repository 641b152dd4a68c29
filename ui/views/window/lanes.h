/* The timeline: a lane for each window name, which shows when its instances were open. */
#pragma once

#include "model/model.h"
#include "ui/widgets/list.h"

enum {
	LANES_FRAME = 2 /* the lines of the rule and the axis */
};

/* For as many of the matrix's rows as fit, from near its selection. Few lanes grow taller. */
void lanes_draw(struct area area, const struct model *model, const struct list *matrix);
void lanes_draw_one(struct area area, const struct model *model, const struct window_row *window);
