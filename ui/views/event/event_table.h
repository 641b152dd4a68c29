/* The columns of the Events view, and what each kind of row puts in them. */
#pragma once

#include "model/task/task_groups.h"
#include "ui/views/event/event_rows.h"

/* Call before the rows are filled, since they sort by these. */
void event_table_define(struct event_rows *rows);

/* `by_totals` puts totals before rates, for a run in which they are what the user is after. */
void event_table_draw(struct event_rows *rows, const struct task_groups *groups, bool by_totals,
		      struct area area);

/* Whether the row of a clock on whole CPUs leaves out their idle time, as model->load does. */
bool event_table_shows_busy_time(const struct event_rows *rows, const struct model_event *event);
