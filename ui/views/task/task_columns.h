/* The columns of figures that the Tasks view and the pane of top processes share. */
#pragma once

#include "model/task/task_groups.h"
#include "ui/widgets/table.h"

/* They count from the first of them, and the events follow. */
enum {
	FIGURE_RUNNING,
	FIGURE_WAITING,
	FIGURE_BLOCKED, /* this and the next have no width unless time is split */
	FIGURE_SPLIT,
	FIGURE_DISK, /* it has no width until a task has used a disk */
	FIGURE_FIRST_EVENT,
	FIGURE_EVENTS_MOST = 17,
	FIGURE_TITLE_SIZE = 28,
	FIGURE_REPEATS = 9, /* the priority of a tracepoint that says what a software event does */
};

/* Good for one draw. */
struct task_columns {
	const struct task_groups *groups;
	size_t count, events;
	struct column at[FIGURE_FIRST_EVENT + FIGURE_EVENTS_MOST];
	const struct model_event *shown[FIGURE_EVENTS_MOST];
	char titles[FIGURE_EVENTS_MOST][FIGURE_TITLE_SIZE];
};

/*
 * `wanted`, which may be NULL, has a column even if there are too many, or it fires in
 * interrupts. Columns are dropped with
 * priorities from 1 to FIGURE_REPEATS.
 */
void task_columns_define(struct task_columns *columns, const struct task_groups *groups,
			 const struct model_event *wanted);

/* The column that stands for the event, which for a clock is FIGURE_RUNNING. False if none does. */
bool task_columns_find(const struct task_columns *columns, const struct model_event *event,
		       size_t *column);

/* Groups that have the same figure rank by their CPU time. */
double task_columns_rank(const struct task_columns *columns, const struct task_group *group,
			 size_t column);
/* Orders rows that rank alike, by pid. */
uint64_t task_columns_sort_key(const struct task_groups *groups, const struct task_group *group);

void task_columns_draw(const struct task_columns *columns, const struct task_group *group,
		       size_t column, struct pen pen);
