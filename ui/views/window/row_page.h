/* One window name in full: its slowest instances, or its latest, with its timeline and histogram.
 */
#pragma once

#include "ui/views/time/window_time.h"

/* A zeroed one is ready. */
struct row_page {
	struct window_time time;
	struct list instances;
	bool latest;                     /* they are wanted in place of the slowest */
	bool has_slowest, has_instances; /* as last drawn */
};

/* Closes what is open, for another row. */
void row_page_reset(struct row_page *page);

/* `measure` is an event's id, or MEASURE_WALL. */
void row_page_draw(struct row_page *page, const struct model *model,
		   const struct window_row *window, size_t measure, struct area area);
/* What fits of it, for the room below the matrix. */
void row_page_draw_brief(struct row_page *page, const struct model *model,
			 const struct window_row *window, size_t measure, struct area area);

/* Takes lines off the top for what the row's figures leave out, if they do. */
void row_page_draw_note(struct area *area, const struct window_row *window);

struct list *row_page_list(struct row_page *page);
/* Leaves ACTION_BACK to the caller when there is nothing more to close. */
bool row_page_act(struct row_page *page, int action);
void row_page_free(struct row_page *page);
