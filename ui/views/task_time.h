/* The columns for a task's time, which both forms of the Tasks view have once it is split. */
#pragma once

#include "model/task/task_query.h"
#include "ui/widgets/table.h"

enum {
	TASK_TIME_BAR = PART_BLOCKED + 1, /* it follows a column for each main part */
	TASK_TIME_COLUMNS,
};

/* They keep their places before time is split, so that `w` does not move the sort. */
void task_time_define(struct column columns[TASK_TIME_COLUMNS], const struct model *model);

/* `column` counts from the first of them, and so do `cells`. */
double task_time_rank(const struct task_query *query, const struct task_entry *task, size_t column);
void task_time_draw(const struct pen *cells, const struct task_query *query,
		    const struct task_entry *task);

/* Says since when, if that is not the start. */
void task_time_draw_since(struct pen *pen, const struct model *model);
