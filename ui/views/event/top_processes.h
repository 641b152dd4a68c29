/* The pane of the first screen that lists the commands which have most of one event. */
#pragma once

#include "model/task/task_groups.h"
#include "ui/widgets/row_order.h"

struct ui;

/* A zeroed one is empty. */
struct top_processes {
	struct list list; /* for the keys that move the cursor, while the pane has it */
	struct row_order order;
	size_t event;
	struct task_match selected;
	struct task_label label;
};

/*
 * Draws the titles and the rows. The groups are by command: over SPAN_REFRESH for rates, or over
 * SPAN_RUN for totals. If the event is NULL or is not counted by task, CPU time sorts the rows.
 */
void top_processes_draw(struct top_processes *pane, const struct task_groups *groups,
			const struct model_event *event, bool has_cursor, struct area area);

/* Enters the focus on the selected row. Returns false if there is none. */
bool top_processes_enter(const struct top_processes *pane, struct ui *ui);

void top_processes_free(struct top_processes *pane);
