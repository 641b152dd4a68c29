/* The Windows view: the matrix, the timeline and the selected row; or the window in focus. */
#include <sys/param.h>

#include "base/text.h"
#include "ui/focus/focus.h"
#include "ui/ui.h"
#include "ui/views/functions.h"
#include "ui/views/time/thread_time.h"
#include "ui/views/window/distribution.h"
#include "ui/views/window/instances.h"
#include "ui/views/window/lanes.h"
#include "ui/views/window/matrix.h"
#include "ui/views/window/no_windows.h"
#include "ui/views/window/row_figures.h"
#include "ui/views/window/row_page.h"
#include "ui/views/window/syscalls.h"

enum {
	DETAIL_LEAST = 5,
	HOTTEST_LEAST = 4,
	CHARTS_LEAST = 12,   /* the height below which there is only the matrix */
	BESIDE_FROM = 116,   /* the width from which the details stand beside the histogram */
	DETAIL_WIDTH = 76,   /* at least, there */
	HISTOGRAM_MOST = 14, /* lines */
};

enum windows_page {
	PAGE_EMPTY,
	PAGE_MATRIX,
	PAGE_INSTANCES, /* of the matrix's selected row */
	PAGE_FOCUS,
};

struct windows {
	struct matrix matrix;
	struct row_page row;
	enum windows_page page;
	char selected[WINDOW_NAME_SIZE];
	bool is_syscall, can_watch, is_watching;
};

static struct list *current_list(void *state)
{
	struct windows *view = state;

	return view->page >= PAGE_INSTANCES ? row_page_list(&view->row) : &view->matrix.list;
}

static void draw_details(struct windows *view, const struct model *model,
			 const struct window_row *window, struct area area)
{
	if (model->profile.samples && area.height >= HOTTEST_LEAST) {
		const bool alone = area.height < DETAIL_LEAST + HOTTEST_LEAST;

		if (!alone || !time_table_is_on(&model->time))
			functions_draw_hottest(
				area_take_bottom(&area,
						 alone ? area.height
						       : MAX(HOTTEST_LEAST, area.height / 3)),
				model, window->name);
	}
	row_page_draw_brief(&view->row, model, window, matrix_measure(&view->matrix), area);
}

static void draw_selected(struct windows *view, const struct model *model,
			  const struct window_row *window, struct area area)
{
	const size_t measure = matrix_measure(&view->matrix);
	struct area chart;

	if (area.width >= BESIDE_FROM) {
		chart = area_take_left(&area, MIN(area.width - DETAIL_WIDTH, area.width * 2 / 5));
		area = area_inset(area);
		if (chart.height >= HISTOGRAM_MOST + DETAIL_LEAST &&
		    (window->ring.len || (window->slowest.len && measure == MEASURE_WALL)))
			instances_draw_summary(area_take_bottom(&chart, chart.height * 2 / 5),
					       model, window);
	} else if (area.height >= DISTRIBUTION_LEAST + DETAIL_LEAST) {
		chart = area_take_top(&area, MIN(area.height / 2, HISTOGRAM_MOST));
	} else {
		chart = area_take_top(&area, area.height);
	}
	distribution_draw(chart, model, window, measure);
	draw_details(view, model, window, area);
}

/* Each row gets a line, and a few rows more than one, but the selected row keeps most room. */
static int timeline_height(size_t rows, struct area area)
{
	const int lines =
		MIN((area.height + 1) / 2, area.height - DISTRIBUTION_LEAST) - LANES_FRAME;
	const int lanes = (int)MIN(rows, (size_t)MAX(lines, 0));

	return lanes ? LANES_FRAME + lanes * MIN(lines / lanes,
						 MAX(1, area.height / (lanes > 2 ? 11 : 7)))
		     : 0;
}

static void draw_overview(struct windows *view, const struct model *model, struct area area)
{
	const struct list *list = &view->matrix.list;

	thread_time_draw_note(&area, model, area.height / 10);
	matrix_draw(&view->matrix, model, &area,
		    area.height < CHARTS_LEAST ? area.height : area.height / 2);
	const struct window_row *window = matrix_selected(&view->matrix);

	if (!window)
		return;
	row_page_draw_note(&area, window);
	lanes_draw(area_take_top(&area, timeline_height(list->rows.len, area)), model, list);
	draw_selected(view, model, window, area);
}

static void draw(struct ui *ui, void *state, const struct model *model, struct area area)
{
	struct windows *view = state;
	struct list *list = &view->matrix.list;
	const size_t rows = model->windows.rows.len;

	view->can_watch = !ui_is_replay(ui) && !model->run.narrowed && !model->ended;
	view->is_watching = focus_current(ui)->wants_regions && !model->focus.window &&
			    focus_current(ui)->sides[SIDE_REGIONS];
	/* A replay may have gone back to before the window. */
	if (model->focus.window ? model->focus.window > rows
				: !matrix_has_rows(&view->matrix, model)) {
		view->page = PAGE_EMPTY;
		view->is_syscall = false;
		list->rows.len = 0;
		no_windows_draw(area, model, ui_is_replay(ui));
		return;
	}
	if (model->focus.window)
		view->page = PAGE_FOCUS;
	else if (view->page != PAGE_INSTANCES || list->selected >= rows)
		view->page = PAGE_MATRIX;
	if (view->page == PAGE_MATRIX)
		draw_overview(view, model, area);
	if (view->page == PAGE_MATRIX && !list_current(list))
		return;
	const struct window_row *window =
		&model->windows.rows
			 .at[model->focus.window ? model->focus.window - 1 : list->selected];

	view->is_syscall = window->kind == WINDOW_SYSCALL;
	TEXT_COPY(view->selected, window->name);
	if (view->page == PAGE_FOCUS)
		view->matrix.chosen = 0;
	if (view->page != PAGE_MATRIX)
		row_page_draw(&view->row, model, window, matrix_measure(&view->matrix), area);
}

static bool act_on_matrix(struct ui *ui, struct windows *view, int action)
{
	const size_t position = view->matrix.list.selected;
	char name[WINDOW_NAME_SIZE];

	if (action == ACTION_INSTANCES && view->row.has_instances) {
		view->page = PAGE_INSTANCES;
		view->row.latest = true;
	} else if (action == ACTION_ENTER) {
		TEXT_COPY(name, view->selected);
		list_select(&view->matrix.list, position);
		focus_enter(ui, &(struct focus){ .window = position + 1 }, name);
	} else {
		return matrix_act(&view->matrix, action);
	}
	return true;
}

static bool act_on_row(struct windows *view, int action)
{
	if (view->page == PAGE_FOCUS)
		return row_page_act(&view->row, action);
	if (action != ACTION_INSTANCES && row_page_act(&view->row, action))
		return true;
	if (action != ACTION_INSTANCES && action != ACTION_BACK)
		return false;
	view->page = PAGE_MATRIX;
	return true;
}

static bool act(struct ui *ui, void *state, int action)
{
	struct windows *view = state;

	if (view->page == PAGE_EMPTY && action == ACTION_ENTER && view->can_watch) {
		ui_start_side(ui, SIDE_REGIONS);
		return true;
	}
	if (view->page == PAGE_EMPTY ||
	    (view->page == PAGE_MATRIX && !list_current(&view->matrix.list)))
		return false;
	if (view->page == PAGE_MATRIX ? act_on_matrix(ui, view, action) : act_on_row(view, action))
		return true;
	if (action == VIEW_FUNCTIONS)
		functions_open(ui, view->selected);
	else if (action == ACTION_SPLIT && view->is_syscall)
		syscalls_split(ui, view->selected);
	else if (action == ACTION_SPLIT)
		ui_notify(ui, INK_WARNING,
			  "Only a syscall is split here. In Events, b splits an event by window.");
	else if (action == ACTION_INSTANCES)
		ui_notify(ui, INK_WARNING,
			  "Only control windows and regions list their instances.");
	else
		return false;
	return true;
}

static bool offers(const void *state, int action)
{
	const struct windows *view = state;

	switch (action) {
	case ACTION_SPLIT:
		return view->is_syscall;
	case ACTION_ENTER:
		return view->page != PAGE_EMPTY || view->can_watch;
	case ACTION_REMOVE:
		return view->is_watching;
	case ACTION_INSTANCES:
		return view->page != PAGE_EMPTY && view->row.has_instances;
	case ACTION_RATES:
	case ACTION_PREVIOUS_EVENT:
	case ACTION_NEXT_EVENT:
		return view->page == PAGE_MATRIX;
	default:
		return true;
	}
}

static void release(void *state)
{
	struct windows *view = state;

	matrix_free(&view->matrix);
	row_page_free(&view->row);
}

static const struct term terms[] = {
	{ "P50, P99", "half, and 99%, of the instances took no more than this" },
	{ "UNFIN", "instances that never ended; the figures leave them out" },
	{ "stall", "over 1 ms and over 20 times the median; its MAX is red" },
	{ "name !", "its figures leave something out; select it to read what" },
	{ "an empty window", "what opening and closing costs; every figure includes it" },
	{ "bold, -, :u", "the largest of its column; no figure; only user mode" },
	{ 0 },
};

const struct view windows_view = {
	.name = "Windows",
	.state_size = sizeof(struct windows),
	.list = current_list,
	.draw = draw,
	.act = act,
	.offers = offers,
	.release = release,
	.terms = terms,
};
