/* The page of the Why view that says where the time went, by thread name. */
#pragma once

#include "ui/views/time/wait_table.h"

/* A zeroed one is ready. */
struct thread_time {
	struct wait_table table;
	VEC(uint8_t) shown; /* by the position of a group: how much of it the user chose to see */
};

void thread_time_draw(struct thread_time *page, const struct model *model,
		      const struct model *baseline, struct area area);
bool thread_time_act(struct thread_time *page, int action);
void thread_time_free(struct thread_time *page);

/* Takes at most so many lines off the bottom for what the time leaves out, or for why there is
 * none. */
void thread_time_draw_note(struct area *area, const struct model *model, int most);
