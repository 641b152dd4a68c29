/* The time of one window row: its waits, and its slowest instances beside a typical one. */
#pragma once

#include "ui/views/time/wait_table.h"

/* A zeroed one is ready. */
struct window_time {
	struct list slowest;
	struct wait_table waits;
	bool inside; /* the selected instance has the view, and its waits have the focus */
};

/* Closes what is open, and selects the slowest. */
void window_time_reset(struct window_time *page);

/* For the room below the table of windows. */
void window_time_draw_brief(struct window_time *page, const struct model *model,
			    const struct window_row *window, struct area area);

/* The slowest, and below them the selected one. The last row stands for all instances. */
void window_time_draw(struct window_time *page, const struct model *model,
		      const struct window_row *window, struct area area);

struct list *window_time_list(struct window_time *page);
/* Leaves ACTION_BACK to the caller when there is nothing more to close. */
bool window_time_act(struct window_time *page, int action);
void window_time_free(struct window_time *page);
