/* The table of windows by wall time: a row per name, with its split and a column per event. */
#pragma once

#include "model/model.h"
#include "ui/widgets/list.h"

/* A row's key is its position in the model. Takes at most `height` lines below a rule. */
void wall_table_draw(struct list *list, const struct model *model, struct area *area, int height);
