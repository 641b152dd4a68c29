#include "ui/views/window_events.h"

#include <sys/param.h>

#include "base/text.h"
#include "ui/views/instances.h"
#include "ui/widgets/amount.h"
#include "ui/widgets/chart.h"
#include "ui/widgets/table.h"

enum {
	NAME,
	KIND,
	COUNT,
	ERRORS,
	UNFINISHED,
	WALL,
	LASTED,
	TOTAL,
	LEAST,
	MEDIAN,
	TAIL,
	MOST,
	SHARE,
	COLUMNS
};

static const struct column columns[COLUMNS] = {
	[NAME] = { "WINDOW", 16, 0, ORDER_KEY, true, 14 },
	[KIND] = { "KIND", 7, 1, ORDER_RANK, true, 0 },
	[COUNT] = { "COUNT", 6, 1, ORDER_RANK, false, 3 },
	[ERRORS] = { "ERRORS", 7, 1, ORDER_RANK, false, 0 },
	[UNFINISHED] = { "UNFIN", 5, 2, ORDER_RANK, false, 0 },
	[WALL] = { "WALL TIME", 10, 6, ORDER_RANK, false, 0 },
	[LASTED] = { "P50 LASTED", 11, 6, ORDER_RANK, false, 0 },
	[TOTAL] = { "TOTAL", 11, 0, ORDER_RANK, false, 3 },
	[LEAST] = { "MIN", 9, 4, ORDER_RANK, false, 3 },
	[MEDIAN] = { "P50", 9, 2, ORDER_RANK, false, 3 },
	[TAIL] = { "P99", 9, 5, ORDER_RANK, false, 3 },
	[MOST] = { "MAX", 9, 3, ORDER_RANK, false, 3 },
	[SHARE] = { "", 10, 7, ORDER_NONE, true, 40 },
};

/* False if the window has no figure in that column. */
static bool figure(const struct window_row *window, size_t event, size_t column, uint64_t *number)
{
	const struct window_column *values = window_column(window, event);

	if (column == COUNT || column == UNFINISHED)
		*number = column == COUNT ? window->count : window->unfinished;
	else if (column == ERRORS && window->has_errors)
		*number = window->errors;
	else if (column == KIND)
		*number = WINDOW_KINDS_MAX - window->kind;
	else if (column == WALL && window->count)
		*number = window->wall_ns.total;
	else if (column == LASTED && window->wall_ns.buckets.len)
		*number = histogram_percentile(&window->wall_ns, 50).value;
	else if (!values || column < TOTAL ||
		 ((column == MEDIAN || column == TAIL) && !values->histogram.buckets.len))
		return false;
	else if (column == MEDIAN || column == TAIL)
		*number =
			histogram_percentile(&values->histogram, column == MEDIAN ? 50 : 99).value;
	else if (column == LEAST || column == MOST)
		*number = column == LEAST ? values->histogram.min : values->histogram.max;
	else
		*number = values->histogram.total;
	return true;
}

static bool has_only_control(const struct model *model)
{
	VEC_EACH(window, model->windows.rows)
		if (window->kind != WINDOW_CONTROL)
			return false;
	return true;
}

/* Returns the largest total. */
static uint64_t fill(struct list *list, const struct model *model, size_t event)
{
	uint64_t largest = 0, unfinished = 0, number;
	bool errors = false;

	table_define(list, columns, COLUMNS);
	if (has_only_control(model))
		list->columns[KIND].width = 0;
	/* The kernel's rows come in no order that means anything, and there may be hundreds. */
	if (model->windows.kernel_rows) {
		list->columns[NAME].order = ORDER_LABEL;
		list->columns[NAME].width -= 2;
		list->columns[WALL].priority = 3;
	}
	list->rows.len = 0;
	for (size_t i = 0; i < model->windows.rows.len; i++) {
		const struct window_row *window = &model->windows.rows.at[i];
		struct row row = { .key = i, .label = window->name, .item = window, .rank = -1 };

		errors |= window->has_errors;
		if (window->awaited || !list_admits(list, window->name))
			continue;
		if (figure(window, event, list->sort, &number))
			row.rank = (double)number;
		if (figure(window, event, TOTAL, &number))
			largest = MAX(largest, number);
		unfinished += window->unfinished;
		list_add(list, row);
	}
	table_sort(list, &list->rows);
	if (!errors)
		list->columns[ERRORS].width = 0;
	if (!unfinished)
		list->columns[UNFINISHED].width = 0;
	return largest;
}

static void draw_row(struct cells cells, const struct model *model, const struct window_row *window,
		     const struct event_info *info, size_t event, uint64_t largest)
{
	const struct window_column *values = window_column(window, event);
	uint64_t number;

	instances_draw_name(cells.at[NAME], cells.at[KIND], model, window);
	draw_count(cells.at[COUNT], window->count);
	instances_draw_errors(cells.at[ERRORS], window);
	draw_count(cells.at[UNFINISHED], window->unfinished);
	if (figure(window, event, WALL, &number))
		draw_duration(cells.at[WALL], number);
	draw_percentile(cells.at[LASTED], &amount_wall_time, &window->wall_ns, 50, STATUS_COUNTED);
	if (!values) {
		cells.at[TOTAL].end = cells.line.end;
		pen_text(&cells.at[TOTAL], INK_DIM, instances_reason(window, info, event));
		return;
	}
	draw_amount(cells.at[TOTAL], info, values->histogram.total, values->status);
	draw_amount(cells.at[LEAST], info, values->histogram.min, values->status);
	draw_percentile(cells.at[MEDIAN], info, &values->histogram, 50, values->status);
	draw_percentile(cells.at[TAIL], info, &values->histogram, 99, values->status);
	draw_amount(cells.at[MOST], info, values->histogram.max, values->status);
	chart_bar(cells.at[SHARE], INK_CHART, (double)values->histogram.total, (double)largest);
}

void window_events_draw(struct list *list, const struct model *model, size_t event,
			struct area *area, int height)
{
	const struct event_info *info = &model->events.at[event].info;
	uint64_t largest;
	char hint[64];

	if (!list->column_count && model->windows.kernel_rows)
		list->sort = WALL;
	largest = fill(list, model, event);
	TEXT_FORMAT(hint, "%s%s another event",
		    info->status == STATUS_USER_ONLY ? "user-only; " : "",
		    area->theme->glyphs->sideways);
	area_rule(area, info->name, hint);
	table_settle(list, area_take_top(area, MIN((int)list->rows.len + 2, height)));
	for (int line = 0; list_row(list, line); line++)
		draw_row(table_cells(list, line), model, list_row(list, line)->item, info, event,
			 largest);
}
