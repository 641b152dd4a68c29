/* A list with columns, which are dropped by priority when the screen is narrow. */
#pragma once

#include <stdbool.h>

#include "ui/widgets/list.h"

/* Sets the columns. A view may adjust list->columns before table_settle(); width 0 hides one. */
void table_define(struct list *list, const struct column *columns, size_t count);

/* Puts rows in the order of the column that is sorted by. */
void table_sort(const struct list *list, row_list *rows);

/* Lays out the columns, draws their titles and settles the rows below them. */
void table_settle(struct list *list, struct area area);

/* Pens for the cells of one line. The pen of a dropped column has no room. */
struct cells {
	struct pen at[COLUMNS_MAX];
	struct pen line;
};
struct cells table_cells(const struct list *list, int line);
/* The same for a line that is no row of the list. */
struct cells table_cells_on(const struct list *list, struct pen line);

/* Draws the branch that leads to a child row. */
void table_branch(struct pen *pen, const struct row *row);

/* Sorts by the next column in the direction of `step`: one that can be seen, unless `any`. */
void table_shift_sort(struct list *list, int step, bool any);
/* Sorts by the column at screen position `x`, or inverts the order if it already does. */
void table_click(struct list *list, int x);
