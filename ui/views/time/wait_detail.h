/* One line of a time split in full: its figures, its stacks, and the stacks of its wakers. */
#pragma once

#include "model/time/wait_branches.h"
#include "ui/widgets/list.h"

enum {
	WAIT_DETAIL_LEAST = 3, /* lines that wait_detail_draw_pane() needs for the figures */
	WAIT_DETAIL_STACKS = 8 /* and to show stacks too */
};

/* With the stacks of the line's largest row, side by side. A branch, if not NULL, narrows it. */
void wait_detail_draw_pane(struct area area, const struct model *model,
			   const struct time_split *split, const struct wait *line,
			   const struct wait_branch *branch);

/* With the stacks of all its larger rows; `scroll` keeps how far the page is scrolled. */
void wait_detail_draw_page(struct list *scroll, struct area area, const struct model *model,
			   const struct time_split *split, const struct wait *line,
			   const struct wait_branch *branch);
