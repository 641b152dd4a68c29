/* Processes that open into their threads: what the two forms of the Tasks view share. */
#pragma once

#include "base/ids.h"
#include "model/task/task_query.h"
#include "ui/widgets/table.h"

/* The columns that both forms start with. */
enum {
	TREE_ID,
	TREE_NAME,
	TREE_STATE,
	TREE_THREADS,
	TREE_CPU,
	TREE_LOAD,
	TREE_COLUMNS
};

struct task_tree {
	struct list list;
	bool all_open;
	bool ended;            /* so what /proc last showed no longer holds */
	VEC(uint64_t) toggled; /* the keys of the processes that differ from all_open */
};

/* Gives a task's figure in the column that is sorted by, if that is not one of the tree's own. */
struct task_ranker {
	double (*rank)(const void *context, const struct task_entry *task, size_t column);
	const void *context;
};

/* Sets the first TREE_COLUMNS columns, and `count` more. */
void task_tree_define(struct task_tree *tree, const struct column *more, size_t count);
/* From a query for TASKS_TREE. Each row's item is its entry. */
void task_tree_fill(struct task_tree *tree, const struct task_query *query,
		    struct task_ranker ranker);
void task_tree_draw_row(struct cells *cells, const struct task_tree *tree, const struct row *row);
bool task_tree_act(struct task_tree *tree, int action);
double task_tree_rate(const struct task_entry *task, enum task_figure figure);
