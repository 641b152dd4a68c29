/* The Windows view: a row per window name, with the figures of the selected event. */
#include <sys/param.h>

#include "base/text.h"
#include "ui/ui.h"
#include "ui/views/functions.h"
#include "ui/views/instances.h"
#include "ui/widgets/amount.h"
#include "ui/widgets/chart.h"
#include "ui/widgets/table.h"

enum {
	NAME,
	KIND,
	COUNT,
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

enum {
	DETAIL_LEAST = 6,
	HOTTEST_LEAST = 4,
	SIDE_BY_SIDE = 76,
	HISTOGRAM_WIDTH = 37,
};

struct windows {
	struct list names, instances;
	char selected[WINDOW_NAME_SIZE];
	bool started, has_instances;
	bool zoomed; /* the instances fill the view */
	int step;    /* the way to move among the events at the next draw */
};

static struct list *current_list(void *state)
{
	struct windows *view = state;

	return view->zoomed ? &view->instances : &view->names;
}

/* False if the window has no figure in that column. */
static bool figure(const struct window_row *window, size_t event, size_t column, uint64_t *number)
{
	const struct window_column *values = window_column(window, event);

	if (column == COUNT || column == UNFINISHED)
		*number = column == COUNT ? window->count : window->unfinished;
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

static bool is_not_control(const struct window_row *window)
{
	return window->kind != WINDOW_CONTROL;
}

/* Without BPF, a region goes over the control channel. */
static bool is_wide_region(const struct window_row *window)
{
	return window->kind == WINDOW_REGION && !window->per_thread;
}

static bool has_row(const struct model *model, bool (*test)(const struct window_row *window))
{
	VEC_EACH(window, model->windows.rows)
		if (test(window))
			return true;
	return false;
}

/* Returns the largest total. */
static uint64_t fill(struct list *list, const struct model *model, size_t event)
{
	uint64_t largest = 0, unfinished = 0, number;

	table_define(list, columns, COLUMNS);
	if (!has_row(model, is_not_control))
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
	if (!unfinished)
		list->columns[UNFINISHED].width = 0;
	return largest;
}

static void draw_row(struct cells cells, const struct names *names, const struct window_row *window,
		     const struct event_info *info, size_t event, uint64_t largest)
{
	const struct window_column *values = window_column(window, event);
	uint64_t number;

	if (*window_note(window))
		pen_right(&cells.at[NAME], INK_WARNING, " !");
	pen_text(&cells.at[NAME], INK_STRONG, window->name);
	pen_format(&cells.at[KIND], INK_DIM, "%s%s", names_window_kind(names, window->kind),
		   is_wide_region(window) ? "*" : "");
	draw_count(cells.at[COUNT], window->count);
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

static void draw_empty_cost(struct pen pen, const struct model *model,
			    const struct window_row *window, const struct model_event *event)
{
	const struct window_cost *empty = window_cost(&model->windows, window);
	const struct window_cost_value cost =
		window_cost_value(empty, (size_t)(event - model->events.at));

	if (!empty->wall_ns) {
		pen_text(&pen, INK_DIM, " The cost of an empty window was not measured.");
		return;
	}
	pen_format(&pen, INK_DIM, " An empty window lasts %s",
		   number_rounded_duration(empty->wall_ns, MAX(empty->wall_step, 1)).text);
	if (!cost.value.absent && status_has_value(cost.value.status))
		pen_format(&pen, INK_DIM, " and counts %s",
			   amount_rounded(&event->info, cost.value.number, cost.step,
					  cost.value.status, 12)
				   .text);
	pen_whole(&pen, INK_DIM, "; that is not subtracted.");
}

static void draw_note(struct area *area, const struct window_row *window)
{
	const int lines = area_prose_height(area_inset(*area), window_note(window));
	struct area place = area_inset(area_take_top(area, MIN(lines, area->height / 2)));

	area_prose(&place, INK_WARNING, window_note(window));
}

static void draw_details(struct windows *view, const struct model *model, size_t event,
			 struct area area)
{
	const struct window_row *window = &model->windows.rows.at[view->names.selected];
	const int width =
		area.width < SIDE_BY_SIDE ? area.width : MAX(HISTOGRAM_WIDTH, area.width / 3);

	view->has_instances = window->ring.len;
	TEXT_COPY(view->selected, window->name);
	if (!view->zoomed) {
		if (*window_note(window))
			draw_note(&area, window);
		if (model->profile.total.samples && area.height >= DETAIL_LEAST + HOTTEST_LEAST)
			functions_draw_hottest(
				area_take_bottom(&area, MAX(HOTTEST_LEAST, area.height / 3)), model,
				window->name);
		instances_draw_histogram(area_take_left(&area, width), model, window, event);
		area = area_inset(area);
		view->instances.chosen = false;
		view->instances.cursor = 0;
	}
	if (view->has_instances)
		instances_draw(&view->instances, area, model, window, event, view->zoomed);
	else
		instances_draw_summary(area, model, window);
}

static void draw_names(struct list *list, const struct model *model, size_t event,
		       struct area *area)
{
	const struct event_info *info = &model->events.at[event].info;
	const uint64_t largest = fill(list, model, event);
	const int most = area->height < 2 * DETAIL_LEAST ? area->height : area->height / 2;
	char hint[64];

	TEXT_FORMAT(hint, "%s%s another event",
		    info->status == STATUS_USER_ONLY ? "user-only; " : "",
		    area->theme->glyphs->sideways);
	area_rule(area, info->name, hint);
	table_settle(list, area_take_top(area, MIN((int)list->rows.len + 2, most)));
	for (int line = 0; list_row(list, line); line++)
		draw_row(table_cells(list, line), &model->names, list_row(list, line)->item, info,
			 event, largest);
}

static void draw(struct ui *ui, void *state, const struct model *model, struct area area)
{
	struct windows *view = state;
	const struct model_event *event = ui_choose_event(ui, model, view->step);
	struct pen cost;

	view->step = 0;
	if (!event || !model->windows.rows.len) {
		view->zoomed = false;
		view->names.rows.len = 0;
		area_rule(&area, event ? "No window has closed yet" : "No event is counted", "");
		area = area_inset(area);
		area_prose(
			&area, INK_TEXT,
			model->run.narrowed
				? "The target has not been through any window of --in yet."
			: ui_is_replay(ui)
				? "A window is a stretch of the run with counts of its own. } goes to the next, if the run was recorded with --gated, --control or --in."
				: "A window is a stretch of the run with counts of its own. Space opens "
				  "and closes one by hand. Under --gated, the program names its own by "
				  "writing \"begin NAME\" and \"end\" to $PERF_CTL_FD.");
		return;
	}
	if (!view->started && model->windows.kernel_rows)
		view->names.sort = WALL;
	view->started = true;
	cost = area_line(area_take_bottom(&area, area.height > 4), 0);
	if (has_row(model, is_wide_region)) {
		struct pen note = area_line(area_take_bottom(&area, area.height > 4), 0);

		pen_text(&note, INK_WARNING,
			 " region* covers the whole target, not only the thread that marked it.");
	}
	if (!view->zoomed)
		draw_names(&view->names, model, ui->event, &area);
	if (!list_current(&view->names))
		return;
	draw_empty_cost(cost, model, &model->windows.rows.at[view->names.selected], event);
	draw_details(view, model, ui->event, area);
}

static bool act(struct ui *ui, void *state, int action)
{
	struct windows *view = state;
	const bool chosen = list_current(&view->names) != NULL;
	const bool listing = action == ACTION_ENTER || action == ACTION_INSTANCES;

	if (chosen && (action == VIEW_FUNCTIONS || (action == ACTION_ENTER && !view->zoomed &&
						    (ui->sampled || !view->has_instances)))) {
		functions_open(ui, view->selected);
	} else if (action == ACTION_PREVIOUS_EVENT || action == ACTION_NEXT_EVENT) {
		view->step = action == ACTION_NEXT_EVENT ? 1 : -1;
	} else if (listing && chosen && !view->has_instances) {
		ui_notify(ui, INK_WARNING,
			  "Only control windows and regions list their instances.");
	} else if (listing || (action == ACTION_BACK && view->zoomed)) {
		view->zoomed = !view->zoomed && chosen;
		view->instances.filter[0] = view->instances.search[0] = '\0';
	} else {
		return false;
	}
	return true;
}

static void release(void *state)
{
	struct windows *view = state;

	VEC_FREE(view->names.rows);
	VEC_FREE(view->instances.rows);
}

const struct view windows_view = {
	.name = "Windows",
	.state_size = sizeof(struct windows),
	.list = current_list,
	.draw = draw,
	.act = act,
	.release = release,
};
