#include "ui/views/window/instances.h"

#include <sys/param.h>

#include "base/text.h"
#include "ui/widgets/amount.h"
#include "ui/widgets/table.h"

enum {
	NUMBER,
	THREAD,
	START,
	LASTED,
	STATE,
	EVENTS /* the first of them */
};

static const struct column columns[EVENTS] = {
	[NUMBER] = { "#", 5, 0, ORDER_KEY, false, 0 },
	[THREAD] = { "TID", 7, 1, ORDER_RANK, false, 0 },
	[START] = { "START", 9, 2, ORDER_KEY, false, 0 },
	[LASTED] = { "LASTED", 9, 1, ORDER_RANK, false, 0 },
	[STATE] = { "STATE", 10, 0, ORDER_NONE, true, 0 },
};

enum {
	FIGURE_WIDTH = 11,
	TITLE_MOST = 30,
};

static const char *state_of(const struct window_row *window, const struct window_instance *instance,
			    size_t event)
{
	const struct window_value value = window_instance_value(window, instance, event);

	return instance->unfinished             ? "unfinished"
	       : value.partial && !value.absent ? "partial"
						: "";
}

/* Fills in the id of each event column. */
static void define_columns(struct list *list, const struct model *model, size_t first, size_t *ids,
			   const struct theme *theme)
{
	table_define(list, columns, EVENTS);
	list->columns[START].width = amount_moment_width(model) + 1;
	for (size_t i = 0; i < model->events.len && list->column_count < COLUMNS_MAX; i++) {
		const size_t id = (first + i) % model->events.len;
		const struct model_event *event = &model->events.at[id];
		const int width = MIN(text_cells(theme, event->info.name) + 1, TITLE_MOST);

		if (i && (!model_is_listed(event) || !status_has_value(event->info.status)))
			continue;
		ids[list->column_count] = id;
		list->columns[list->column_count++] =
			(struct column){ .title = event->info.name,
					 .width = MAX(width, FIGURE_WIDTH),
					 .priority = i ? 3 : 0,
					 .order = ORDER_RANK };
	}
	if (list->sort >= list->column_count)
		list->sort = NUMBER;
}

static void fill(struct list *list, const struct window_row *window, const size_t *ids)
{
	bool remarkable = false;

	list->rows.len = 0;
	for (size_t i = 0; i < window->ring.len; i++) {
		const struct window_instance *instance = window_instance(window, i);
		const uint64_t rank =
			list->sort >= EVENTS
				? window_instance_value(window, instance, ids[list->sort]).number
			: list->sort == THREAD ? (uint32_t)instance->tid
					       : instance->end_ns - instance->start_ns;
		const struct row row = { .key = UINT64_MAX - instance->number,
					 .label = state_of(window, instance, ids[EVENTS]),
					 .item = instance,
					 .rank = (double)rank };

		remarkable |= *row.label != '\0';
		if (list_admits(list, row.label))
			list_add(list, row);
	}
	table_sort(list, &list->rows);
	if (!remarkable)
		list->columns[STATE].width = 0;
	/* The kernel may skip instances, so theirs have no number. */
	list->columns[window->per_thread ? NUMBER : THREAD].width = 0;
}

void instances_draw(struct list *list, struct area area, const struct model *model,
		    const struct window_row *window, size_t event, bool focused)
{
	size_t ids[COLUMNS_MAX] = { 0 };
	char title[WINDOW_NAME_SIZE + 16], kept[64] = "";

	TEXT_FORMAT(title, "Instances of %s", window->name);
	if (window->ring.len < window->count + window->unfinished)
		TEXT_FORMAT(kept, "%s%zu%s", window->per_thread ? "" : "the latest ",
			    window->ring.len, window->per_thread ? " of the latest" : "");
	area_rule(&area, title, kept);
	list->text = !focused;
	define_columns(list, model, event, ids, area.theme);
	fill(list, window, ids);
	table_settle(list, area);
	for (int line = 0; list_row(list, line); line++) {
		const struct row *row = list_row(list, line);
		const struct window_instance *instance = row->item;
		struct cells cells = table_cells(list, line);

		draw_count(cells.at[NUMBER], instance->number);
		pen_right(&cells.at[THREAD], INK_DIM, number_plain((uint32_t)instance->tid).text);
		pen_right(&cells.at[START], INK_TEXT,
			  amount_moment(model, instance->start_ns).text);
		draw_short_duration(cells.at[LASTED], instance->end_ns - instance->start_ns);
		pen_text(&cells.at[STATE], INK_WARNING, row->label);
		for (size_t i = EVENTS; i < list->column_count; i++)
			draw_short_value(cells.at[i], &model->events.at[ids[i]].info,
					 window_instance_value(window, instance, ids[i]));
	}
}

/* The cells are the name, the total, and then the median and the maximum. */
static void draw_summary_row(struct cells cells, const struct event_info *info,
			     const struct histogram *histogram, enum status status)
{
	pen_text(&cells.at[0], INK_TEXT, info->name);
	draw_short_amount(cells.at[1], info, histogram->total, status);
	draw_percentile(cells.at[2], info, histogram, 50, status);
	draw_short_amount(cells.at[3], info, histogram->max, status);
}

void instances_draw_summary(struct area area, const struct model *model,
			    const struct window_row *window)
{
	static const struct column summary[] = {
		{ "EVENT", 16, 0, ORDER_NONE, true, 14 },
		{ "TOTAL", 10, 0, ORDER_NONE, false, 4 },
		{ "P50", 10, 1, ORDER_NONE, false, 2 },
		{ "MAX", 10, 2, ORDER_NONE, false, 2 },
	};
	struct list list = { 0 };
	char title[WINDOW_NAME_SIZE + 16];

	TEXT_FORMAT(title, "Inside %s", window->name);
	area_rule(&area, title, "");
	if (!window->count) {
		area_prose(&area, INK_DIM, " No instance has finished.");
		return;
	}
	table_define(&list, summary, ARRAY_LEN(summary));
	table_settle(&list, area);
	area = list.area;
	draw_summary_row(table_cells_on(&list, area_take_line(&area)), &amount_wall_time,
			 &window->wall_ns, STATUS_COUNTED);
	for (size_t id = 0; id < window->columns.len; id++) {
		const struct window_column *column = window_column(window, id);

		if (column && model_is_listed(&model->events.at[id]))
			draw_summary_row(table_cells_on(&list, area_take_line(&area)),
					 &model->events.at[id].info, &column->histogram,
					 column->status);
	}
}
