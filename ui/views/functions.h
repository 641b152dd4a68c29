/* The hottest functions of a window. Windows of different kinds that share a name count as one. */
#pragma once

#include "ui/ui.h"

/* Shows the Functions view for that window. */
void functions_open(struct ui *ui, const char *window);

/* As many as fit, under a rule. */
void functions_draw_hottest(struct area area, const struct model *model, const char *window);
