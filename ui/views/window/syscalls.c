#include "ui/views/window/syscalls.h"

#include <sys/param.h>

#include "base/text.h"
#include "ui/views/split/splits.h"
#include "ui/views/window/distribution.h"
#include "ui/views/window/lanes.h"
#include "ui/views/window/matrix.h"
#include "ui/views/window/row_page.h"
#include "ui/views/window/syscall_tops.h"

enum {
	PANES_LEAST = 12, /* the height below which there is only the matrix */
	PATHS_LEAST = 4,
	BESIDE_FROM = 116,  /* the width from which the histogram stands beside the paths */
	TIMELINE_FROM = 22, /* the lines below the matrix from which there is a timeline */
};

enum syscalls_page {
	PAGE_MATRIX,
	PAGE_SLOWEST, /* of the selected call */
	PAGE_FAILURES,
};

struct syscalls {
	struct matrix matrix;
	struct row_page row;
	struct list failures;
	enum syscalls_page page;
	char selected[WINDOW_NAME_SIZE];
};

static struct list *current_list(void *state)
{
	struct syscalls *view = state;

	if (view->page == PAGE_SLOWEST)
		return row_page_list(&view->row);
	return view->page == PAGE_FAILURES ? &view->failures : &view->matrix.list;
}

static void draw_selected(const struct syscalls *view, const struct model *model,
			  const struct window_row *window, struct area area)
{
	const size_t measure = matrix_measure(&view->matrix);

	if (!syscall_tops_are_known(model) || (view->matrix.chosen && area.width < BESIDE_FROM)) {
		distribution_draw(area, model, window, measure);
		return;
	}
	if (area.width >= BESIDE_FROM) {
		distribution_draw(area_take_left(&area, area.width * 2 / 5), model, window,
				  measure);
		area = area_inset(area);
	} else if (area.height >= DISTRIBUTION_LEAST + PATHS_LEAST) {
		distribution_draw(area_take_bottom(&area, (area.height + 1) / 2), model, window,
				  measure);
	}
	syscall_tops_draw_paths(area, model, window);
}

static void draw_overview(struct syscalls *view, const struct model *model, struct area area)
{
	const struct list *list = &view->matrix.list;

	syscall_tops_sum(&view->matrix.totals, model);
	matrix_draw(&view->matrix, model, &area,
		    area.height < PANES_LEAST ? area.height
					      : MAX(area.height * 2 / 5, MIN(area.height / 2, 10)));
	const struct window_row *window = matrix_selected(&view->matrix);

	if (!window)
		return;
	TEXT_COPY(view->selected, window->name);
	row_page_draw_note(&area, window);
	if (area.height >= TIMELINE_FROM)
		lanes_draw(area_take_bottom(&area, MIN(area.height / 3,
						       LANES_FRAME + 2 * (int)list->rows.len)),
			   model, list);
	view->failures = (struct list){ .rows = view->failures.rows, .text = true };
	syscall_tops_draw_failures(&view->failures, &area, (area.height + 1) / 2, model, list);
	draw_selected(view, model, window, area);
}

static void draw_absence(const struct model *model, struct area area)
{
	area_rule(&area, model->ended ? "No syscalls to show" : "No syscall has returned yet", "");
	area = area_inset(area);
	if (!model->ended) {
		area_prose(&area, INK_TEXT,
			   "A call is counted when it returns, so a process that only computes, or "
			   "that sleeps in one call, shows nothing here.");
		return;
	}
	area_prose(&area, INK_TEXT,
		   "The run has ended, and syscalls are timed only while this view is shown. "
		   "To have all of a command's calls, with their errors and paths:");
	area_take_line(&area);
	area_prose(&area, INK_CODE, "evtop --in 'syscall:*' --by error,path,comm -- COMMAND");
}

static void draw(struct ui *ui, void *state, const struct model *model, struct area area)
{
	struct syscalls *view = state;
	struct list *list = &view->matrix.list;

	(void)ui;
	view->matrix.of_syscalls = true;
	/* Another focus may have brought another run. */
	if (list->selected >= model->windows.rows.len ||
	    !text_equal(model->windows.rows.at[list->selected].name, view->selected))
		view->page = PAGE_MATRIX;
	if (view->page == PAGE_FAILURES) {
		view->failures.text = false;
		syscall_tops_draw_failures(&view->failures, &area, area.height, model, list);
	} else if (view->page == PAGE_SLOWEST) {
		row_page_draw(&view->row, model, &model->windows.rows.at[list->selected],
			      matrix_measure(&view->matrix), area);
	} else if (matrix_has_rows(&view->matrix, model)) {
		draw_overview(view, model, area);
	} else {
		list->rows.len = 0;
		draw_absence(model, area);
	}
}

void syscalls_split(struct ui *ui, const char *name)
{
	struct split_scope scope = { .kind = SCOPE_SYSCALL };

	TEXT_FORMAT(scope.name, SCOPE_SYSCALL_PREFIX "%s", name);
	splits_open(ui, &scope);
}

static bool act(struct ui *ui, void *state, int action)
{
	struct syscalls *view = state;
	struct list *list = &view->matrix.list;

	if (view->page == PAGE_SLOWEST && row_page_act(&view->row, action))
		return true;
	if (view->page == PAGE_MATRIX && matrix_act(&view->matrix, action))
		return true;
	if (!list_current(list))
		return false;
	if (action == ACTION_SPLIT && view->page != PAGE_FAILURES) {
		syscalls_split(ui, view->selected);
	} else if (action == ACTION_ENTER && view->page == PAGE_MATRIX) {
		view->page = PAGE_SLOWEST;
		list_select(list, list->selected);
		row_page_reset(&view->row);
	} else if (action == ACTION_FAILURES) {
		view->page = view->page == PAGE_FAILURES ? PAGE_MATRIX : PAGE_FAILURES;
	} else if (action == ACTION_BACK && (*view->failures.filter || *view->failures.search)) {
		view->failures.filter[0] = view->failures.search[0] = '\0';
	} else if (action == ACTION_BACK && view->page != PAGE_MATRIX) {
		view->page = PAGE_MATRIX;
	} else {
		return false;
	}
	return true;
}

static bool offers(const void *state, int action)
{
	const struct syscalls *view = state;

	if (!view->matrix.list.rows.len &&
	    (action == ACTION_FAILURES || action == ACTION_RATES ||
	     action == ACTION_PREVIOUS_EVENT || action == ACTION_NEXT_EVENT))
		return false;
	if (action == ACTION_ENTER || action == ACTION_SPLIT)
		return view->page != PAGE_FAILURES;
	return view->page == PAGE_MATRIX ||
	       (action != ACTION_RATES && action != ACTION_PREVIOUS_EVENT &&
		action != ACTION_NEXT_EVENT);
}

static void release(void *state)
{
	struct syscalls *view = state;

	matrix_free(&view->matrix);
	VEC_FREE(view->failures.rows);
	row_page_free(&view->row);
}

static const struct term terms[] = {
	{ "P50, P99", "half, and 99%, of the calls took no more than this" },
	{ "UNFIN", "calls that never returned; the figures leave them out" },
	{ "stall", "over 1 ms and over 20 times the median; its MAX is red" },
	{ "dim errors", "routine ones, such as EAGAIN or a missing locale, come last" },
	{ "an empty window", "what measuring a call costs; every figure includes it" },
	{ 0 },
};

const struct view syscalls_view = {
	.name = "Syscalls",
	.state_size = sizeof(struct syscalls),
	.list = current_list,
	.draw = draw,
	.act = act,
	.offers = offers,
	.release = release,
	.terms = terms,
};
