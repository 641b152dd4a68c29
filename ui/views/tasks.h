/* The two forms of the Tasks view. Each takes the last line of its area for a caption. */
#pragma once

#include "ui/views/task_tree.h"

/* For a query that /proc answered. */
void tasks_draw_scanned(struct task_tree *tree, const struct task_query *query, struct area area);

/* For one that the engine answered: each event's total over SPAN_RUN, or else its rate. */
void tasks_draw_counted(struct task_tree *tree, const struct task_query *query, struct area area);
