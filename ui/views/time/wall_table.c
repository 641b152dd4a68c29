#include "ui/views/time/wall_table.h"

#include <sys/param.h>

#include "base/text.h"
#include "model/time/time_split.h"
#include "ui/siblings.h"
#include "ui/views/instances.h"
#include "ui/widgets/amount.h"
#include "ui/widgets/split.h"
#include "ui/widgets/table.h"

enum {
	NAME,
	KIND,
	COUNT,
	ERRORS,
	UNFINISHED,
	TOTAL,
	MEDIAN,
	TAIL,
	MOST,
	SPLIT,
	EVENTS /* the first of them */
};

static const struct column columns[EVENTS] = {
	[NAME] = { "WINDOW", 14, 0, ORDER_LABEL, true, 10 },
	[KIND] = { "KIND", 8, 5, ORDER_NONE, true, 0 },
	[COUNT] = { "COUNT", 7, 1, ORDER_RANK, false, 0 },
	[ERRORS] = { "ERRORS", 7, 1, ORDER_RANK, false, 0 },
	[UNFINISHED] = { "UNFIN", 6, 6, ORDER_RANK, false, 0 },
	[TOTAL] = { "TOTAL", 9, 4, ORDER_RANK, false, 0 },
	[MEDIAN] = { "P50", 9, 2, ORDER_RANK, false, 0 },
	[TAIL] = { "P99", 9, 3, ORDER_RANK, false, 0 },
	[MOST] = { "MAX", 9, 0, ORDER_RANK, false, 0 },
	[SPLIT] = { SPLIT_TITLE, SPLIT_WIDTH, 2, ORDER_RANK, false, 30 },
};

enum {
	FIGURE_WIDTH = 10,
	TITLE_MOST = 30,
	OUTLIER_TIMES = 20,     /* a maximum this far above the median is coloured */
	EVENT_COLUMNS_MOST = 4, /* more would leave the split no room to grow */
};

/* Fills in the id of each event column. */
static void define_columns(struct list *list, const struct model *model, size_t *ids,
			   const struct theme *theme)
{
	table_define(list, columns, EVENTS);
	if (!model->windows.kernel_rows)
		list->columns[NAME].order = ORDER_KEY;
	if (!time_table_is_on(&model->time))
		list->columns[SPLIT].width = 0;
	for (size_t id = 0;
	     id < model->events.len && list->column_count < EVENTS + EVENT_COLUMNS_MOST; id++) {
		const struct model_event *event = &model->events.at[id];

		if (!model_is_listed(event) || !status_has_value(event->info.status) ||
		    siblings_repeats_another(model, event))
			continue;
		ids[list->column_count] = id;
		list->columns[list->column_count++] = (struct column){
			.title = event->info.name,
			.width = MAX(FIGURE_WIDTH,
				     MIN(text_cells(theme, event->info.name) + 1, TITLE_MOST)),
			.priority = 7,
			.order = ORDER_RANK,
		};
	}
	if (list->sort >= list->column_count)
		list->sort = TOTAL;
}

/* The split sorts by the time that was not spent running. */
static double rank_of(const struct window_row *window, size_t column, const size_t *ids)
{
	const struct window_column *values =
		column >= EVENTS ? window_column(window, ids[column]) : NULL;

	switch (column) {
	case COUNT:
		return (double)window->count;
	case ERRORS:
		return window->has_errors ? (double)window->errors : -1;
	case UNFINISHED:
		return (double)window->unfinished;
	case TOTAL:
		return (double)window->wall_ns.total;
	case MEDIAN:
	case TAIL:
		return window->wall_ns.buckets.len
			       ? (double)histogram_percentile(&window->wall_ns,
							      column == MEDIAN ? 50 : 99)
					 .value
			       : -1;
	case MOST:
		return (double)window->wall_ns.max;
	case SPLIT:
		return (double)window->time.parts[PART_RUNNABLE] +
		       (double)window->time.parts[PART_BLOCKED];
	default:
		return values ? (double)values->histogram.total : -1;
	}
}

static void fill(struct list *list, const struct model *model, const size_t *ids)
{
	bool unfinished = false, errors = false, only_control = true;

	list->rows.len = 0;
	for (size_t i = 0; i < model->windows.rows.len; i++) {
		const struct window_row *window = &model->windows.rows.at[i];

		errors |= window->has_errors;
		only_control &= window->kind == WINDOW_CONTROL;
		if (window->awaited || !list_admits(list, window->name))
			continue;
		unfinished |= window->unfinished > 0;
		list_add(list, (struct row){ i, window->name, window,
					     .rank = rank_of(window, list->sort, ids) });
	}
	table_sort(list, &list->rows);
	if (only_control)
		list->columns[KIND].width = 0;
	if (!errors)
		list->columns[ERRORS].width = 0;
	if (!unfinished)
		list->columns[UNFINISHED].width = 0;
}

static void draw_maximum(struct pen pen, const struct histogram *wall_ns)
{
	const bool stands_out =
		wall_ns->buckets.len &&
		wall_ns->max / OUTLIER_TIMES > histogram_percentile(wall_ns, 50).value;

	pen_right(&pen, stands_out ? INK_ERROR : INK_TEXT,
		  amount_of(&amount_wall_time, wall_ns->max, STATUS_COUNTED, pen_room(&pen)).text);
}

static void draw_row(struct cells cells, const struct model *model, const struct window_row *window)
{
	struct time_split split = time_split_of_row(model, window);

	instances_draw_name(cells.at[NAME], cells.at[KIND], model, window);
	draw_count(cells.at[COUNT], window->count);
	instances_draw_errors(cells.at[ERRORS], window);
	draw_count(cells.at[UNFINISHED], window->unfinished);
	if (window->count) {
		draw_duration(cells.at[TOTAL], window->wall_ns.total);
		draw_maximum(cells.at[MOST], &window->wall_ns);
	}
	draw_percentile(cells.at[MEDIAN], &amount_wall_time, &window->wall_ns, 50, STATUS_COUNTED);
	draw_percentile(cells.at[TAIL], &amount_wall_time, &window->wall_ns, 99, STATUS_COUNTED);
	split_draw(cells.at[SPLIT], split.parts);
	time_split_free(&split);
}

static void draw_rule(struct area *area, const struct model *model)
{
	char title[64] = "wall time", hint[64];

	TEXT_FORMAT(hint, "%s%s events", model->time.asked || model->ended ? "" : "w splits it; ",
		    area->theme->glyphs->sideways);
	if (!time_table_is_on(&model->time)) {
		area_rule(area, title, hint);
		return;
	}
	if (model->time.since_ns)
		TEXT_APPEND(title, ", split from %s", amount_clock(model->time.since_ns).text);
	split_rule(area, title, hint);
}

void wall_table_draw(struct list *list, const struct model *model, struct area *area, int height)
{
	size_t ids[COLUMNS_MAX] = { 0 };

	/* The kernel's rows come in no order that means anything, and there may be hundreds. */
	if (!list->column_count && model->windows.kernel_rows)
		list->sort = TOTAL;
	define_columns(list, model, ids, area->theme);
	fill(list, model, ids);
	draw_rule(area, model);
	table_settle(list, area_take_top(area, MIN((int)list->rows.len + 1, height)));
	for (int line = 0; list_row(list, line); line++) {
		const struct window_row *window = list_row(list, line)->item;
		const struct cells cells = table_cells(list, line);

		draw_row(cells, model, window);
		for (size_t i = EVENTS; i < list->column_count; i++) {
			const struct window_column *values = window_column(window, ids[i]);

			if (values)
				draw_amount(cells.at[i], &model->events.at[ids[i]].info,
					    values->histogram.total, values->status);
		}
	}
}
