/* The two forms of the Tasks view. Each takes the last line of its area for a caption. */
#pragma once

#include "ui/widgets/tree.h"

/* From /proc. */
void tasks_draw_scanned(struct tree *tree, const struct model *model, const struct model *baseline,
			struct area area);

/* From the task counts, with a column for each event: its total, or else its rate. */
void tasks_draw_counted(struct tree *tree, const struct model *model, const struct model *baseline,
			bool rates, struct area area);
