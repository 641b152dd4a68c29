/* The rows of the Tasks view: groups that open into processes, which open into threads. */
#pragma once

#include "ui/views/task/task_columns.h"
#include "ui/widgets/row_order.h"
#include "ui/widgets/toggled.h"

/* Its pointers are good for one draw, and the rest until the next. */
struct task_row {
	struct task_group group; /* for a command with one process, the process */
	size_t parent;           /* the position of the row above it in the tree, or its own */
	uint32_t depth;
	bool is_last, can_open, is_open;
};

/* A zeroed one is empty. */
struct task_rows {
	struct list list;
	VEC(struct task_row) at; /* beside list.rows */
	struct row_order order;
	bool is_held;
	bool all_open;
	uint64_t lone_key;    /* of the last row to have opened because it was the only one */
	toggled_rows toggled; /* the keys of the rows that differ from all_open */
};

/* Gives a group its figure in the column that the list is sorted by. */
struct task_ranking {
	const struct task_columns *columns;
	double (*rank)(const struct task_columns *columns, const struct task_group *group,
		       size_t column);
};

/* A search or a filter opens the rows that lead to its matches. */
void task_rows_fill(struct task_rows *rows, struct task_ranking ranking);

/* The indentation, the branches and the mark that tells whether it is open. */
void task_rows_draw_branches(struct pen *pen, const struct task_rows *rows, size_t position);

/* Both act on the selected row. If that is not open, folding takes its parent. */
void task_rows_open(struct task_rows *rows);
void task_rows_fold(struct task_rows *rows);
void task_rows_toggle_all(struct task_rows *rows);

/* Puts the cursor at the top, where it stays while the rows sort themselves. */
void task_rows_rewind(struct task_rows *rows);
/* All but the list's own rows, which the view's owner frees. */
void task_rows_free(struct task_rows *rows);
