#include "ui/widgets/table.h"

#include <string.h>
#include <sys/param.h>

enum {
	NARROWEST_LABEL = 12
};

void table_define(struct list *list, const struct column *columns, size_t count)
{
	memcpy(list->columns, columns, count * sizeof(*columns));
	list->column_count = count;
}

static int compare_rows(const void *first, const void *second, void *context)
{
	const struct list *list = context;
	const enum order order = list->columns[list->sort].order;
	const struct row *a = first, *b = second;
	int result = 0;

	if (order == ORDER_LABEL)
		result = strverscmp(a->label, b->label);
	else if (order == ORDER_RANK)
		result = (a->rank < b->rank) - (a->rank > b->rank);
	if (!result)
		result = (a->key > b->key) - (a->key < b->key);
	return list->inverted ? -result : result;
}

void table_sort(const struct list *list, row_list *rows)
{
	if (rows->len)
		qsort_r(rows->at, rows->len, sizeof(rows->at[0]), compare_rows, (void *)list);
}

/* Each column has one cell before it: a gap, or for the first the selection's mark. */
static int spare_cells(const struct list *list, int width)
{
	for (size_t i = 0; i < list->column_count; i++)
		if (list->columns[i].width)
			width -= list->columns[i].width + 1;
	return width;
}

static bool drop_column(struct list *list)
{
	struct column *least = NULL;

	for (struct column *at = list->columns; at < list->columns + list->column_count; at++)
		if (at->width && at->priority && (!least || at->priority >= least->priority))
			least = at;
	if (least)
		least->width = 0;
	return least != NULL;
}

static void lay_out(struct list *list, int width)
{
	while (spare_cells(list, width) < 0 && drop_column(list))
		continue;
	for (struct column *at = list->columns; at < list->columns + list->column_count; at++) {
		const int spare = spare_cells(list, width);

		if (at->width && spare >= 0)
			at->width += MIN(spare, at->growth);
		else if (at->left && at->width > NARROWEST_LABEL)
			at->width = MAX(NARROWEST_LABEL, at->width + spare);
	}
}

static struct cells divide(const struct list *list, struct pen line)
{
	struct cells cells = { .line = line };

	for (size_t i = 0; i < list->column_count; i++) {
		cells.at[i] = pen_take(&line, list->columns[i].width);
		pen_take(&line, list->columns[i].width ? 1 : 0);
	}
	return cells;
}

static void draw_titles(const struct list *list, struct pen line)
{
	const struct glyphs *glyphs = line.theme->glyphs;
	struct cells cells;

	pen_fill(line, INK_COLUMNS, " ");
	cells = table_cells_on(list, line);
	for (size_t i = 0; i < list->column_count; i++) {
		const struct column *column = &list->columns[i];
		const bool falling = (column->order == ORDER_RANK) != list->inverted;
		/* The order in which the rows came is no sorting, and needs no arrow. */
		const bool marked = i == list->sort && column->order != ORDER_NONE &&
				    (i || column->order != ORDER_KEY || list->inverted);
		const char *arrow = !marked ? "" : falling ? glyphs->descending : glyphs->ascending;

		cells.at[i].selected = marked;
		if (column->left || !pen_right(&cells.at[i], INK_COLUMNS, column->title))
			pen_format(&cells.at[i], INK_COLUMNS, "%s%s", column->title, arrow);
		else
			pen_right(&cells.at[i], INK_COLUMNS, arrow);
	}
}

void table_settle(struct list *list, struct area area)
{
	lay_out(list, area.width);
	if (area.height > 1)
		draw_titles(list, area_take_line(&area));
	list_settle(list, area);
}

struct cells table_cells(const struct list *list, int line)
{
	return divide(list, list_pen(list, line));
}

struct cells table_cells_on(const struct list *list, struct pen line)
{
	pen_take(&line, 1);
	return divide(list, line);
}

void table_branch(struct pen *pen, const struct row *row)
{
	const struct glyphs *glyphs = pen->theme->glyphs;

	if (row->child)
		pen_text(pen, INK_DIM, row->last_child ? glyphs->last_branch : glyphs->branch);
}

void table_shift_sort(struct list *list, int step, bool any)
{
	const size_t count = list->column_count;
	size_t at = list->sort;

	for (size_t tried = 0; tried < count; tried++) {
		at = (at + (step < 0 ? count - 1 : 1)) % count;
		if ((any || list->columns[at].width) && list->columns[at].order != ORDER_NONE) {
			list->sort = at;
			list->inverted = false;
			return;
		}
	}
}

void table_click(struct list *list, int x)
{
	const struct cells cells = divide(list, area_line(area_inset(list->area), 0));

	for (size_t i = 0; i < list->column_count; i++) {
		if (x >= cells.at[i].start && x < cells.at[i].end &&
		    list->columns[i].order != ORDER_NONE) {
			list->inverted = i == list->sort && !list->inverted;
			list->sort = i;
		}
	}
}
