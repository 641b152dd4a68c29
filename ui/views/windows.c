/* The Windows view: a row per window name, with its wall time or the figures of one event. */
#include <sys/param.h>

#include "base/text.h"
#include "ui/ui.h"
#include "ui/views/functions.h"
#include "ui/views/instances.h"
#include "ui/views/split/splits.h"
#include "ui/views/time/thread_time.h"
#include "ui/views/time/wall_table.h"
#include "ui/views/time/window_time.h"
#include "ui/views/window_events.h"
#include "ui/widgets/amount.h"

enum {
	DETAIL_LEAST = 6,
	HOTTEST_LEAST = 4,
	SIDE_BY_SIDE = 76,
	HISTOGRAM_WIDTH = 37,
	WALL_SIDE_BY_SIDE = 118,
};

/* What fills the view. */
enum windows_page {
	PAGE_OF_NAMES,
	PAGE_OF_INSTANCES,
	PAGE_OF_SLOWEST,
};

struct windows {
	struct list by_event, by_wall, instances;
	struct window_time time;
	enum windows_page page;
	char selected[WINDOW_NAME_SIZE];
	bool had_time, has_instances, has_slowest, is_syscall;
	bool wall; /* the table is of wall time, which comes before the first event */
	int step;  /* the way to move among the events at the next draw */
};

static struct list *names_of(struct windows *view)
{
	return view->wall ? &view->by_wall : &view->by_event;
}

static struct list *current_list(void *state)
{
	struct windows *view = state;

	if (view->page == PAGE_OF_SLOWEST)
		return window_time_list(&view->time);
	return view->page == PAGE_OF_INSTANCES ? &view->instances : names_of(view);
}

static bool has_wide_region(const struct model *model)
{
	VEC_EACH(window, model->windows.rows)
		if (instances_cover_target(window))
			return true;
	return false;
}

static void draw_empty_cost(struct pen pen, const struct model *model,
			    const struct window_row *window, const struct model_event *event)
{
	const struct window_cost *empty = window_cost(&model->windows, window);
	const struct window_cost_value cost =
		event ? window_cost_value(empty, (size_t)(event - model->events.at))
		      : (struct window_cost_value){ .value.absent = true };

	if (!empty->wall_ns) {
		pen_text(&pen, INK_DIM, " The cost of an empty window was not measured.");
		return;
	}
	pen_format(&pen, INK_DIM, " An empty window lasts %s",
		   number_rounded_duration(empty->wall_ns, MAX(empty->wall_step, 1)).text);
	if (event && !cost.value.absent && status_has_value(cost.value.status))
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

static void draw_instances(struct windows *view, const struct model *model,
			   const struct window_row *window, size_t event, struct area area)
{
	const bool focused = view->page == PAGE_OF_INSTANCES;

	if (!focused) {
		view->instances.chosen = false;
		view->instances.cursor = 0;
	}
	if (view->has_instances)
		instances_draw(&view->instances, area, model, window, event, focused);
	else
		instances_draw_summary(area, model, window);
}

static void draw_details(struct windows *view, const struct model *model,
			 const struct window_row *window, size_t event, struct area area)
{
	const struct window_column wall = { window->wall_ns, .status = STATUS_COUNTED };
	const bool timed = view->wall && view->has_slowest;
	const int width = timed                       ? HISTOGRAM_WIDTH
			  : area.width < SIDE_BY_SIDE ? area.width
						      : MAX(HISTOGRAM_WIDTH, area.width / 3);

	if (*window_note(window))
		draw_note(&area, window);
	if (model->profile.total.samples &&
	    area.height >= (timed ? 3 : 1) * DETAIL_LEAST + HOTTEST_LEAST)
		functions_draw_hottest(
			area_take_bottom(&area, MAX(HOTTEST_LEAST, area.height / (timed ? 5 : 3))),
			model, window->name);
	if (!timed || area.width >= WALL_SIDE_BY_SIDE) {
		instances_draw_histogram(area_take_left(&area, width),
					 view->wall ? &amount_wall_time
						    : &model->events.at[event].info,
					 view->wall ? &wall : window_column(window, event));
		area = area_inset(area);
	}
	if (timed)
		window_time_draw_brief(&view->time, model, window, area);
	else
		draw_instances(view, model, window, event, area);
}

/* Both tables have the same keys, so the selection stays on its window. */
static void show_wall(struct windows *view, bool wall)
{
	const struct list *from = names_of(view);
	struct list *to = wall ? &view->by_wall : &view->by_event;

	if (from == to)
		return;
	view->wall = wall;
	if (from->rows.len)
		list_select(to, from->selected);
	TEXT_COPY(to->filter, from->filter);
	TEXT_COPY(to->search, from->search);
}

/* Wall time lies between the last event and the first. The view turns to it once it is split. */
static const struct model_event *choose_figures(struct ui *ui, struct windows *view,
						const struct model *model)
{
	const int step = view->step;
	const size_t before = ui->event;
	const struct model_event *event;

	view->step = 0;
	if (!view->had_time && time_table_is_on(&model->time)) {
		view->had_time = true;
		show_wall(view, true);
	}
	if (step && view->wall && view->page == PAGE_OF_NAMES) {
		show_wall(view, false);
		ui->event = step > 0 && model->events.len ? model->events.len - 1 : 0;
		return ui_choose_event(ui, model, step);
	}
	event = ui_choose_event(ui, model, step);
	if (step && view->page == PAGE_OF_NAMES &&
	    (step > 0 ? ui->event <= before : ui->event >= before)) {
		show_wall(view, true);
		ui->event = before;
		return ui_choose_event(ui, model, 0);
	}
	return event;
}

static void draw_window(struct windows *view, const struct model *model,
			const struct window_row *window, size_t event, struct area area)
{
	view->has_instances = window->ring.len;
	view->has_slowest = window->slowest.len ||
			    (time_table_is_on(&model->time) && window->count + window->unfinished);
	view->is_syscall = window->kind == WINDOW_SYSCALL;
	TEXT_COPY(view->selected, window->name);
	if (view->page == PAGE_OF_SLOWEST)
		window_time_draw(&view->time, model, window, area);
	else if (view->page == PAGE_OF_INSTANCES)
		draw_instances(view, model, window, event, area);
	else
		draw_details(view, model, window, event, area);
}

static void draw(struct ui *ui, void *state, const struct model *model, struct area area)
{
	struct windows *view = state;
	const struct model_event *event = choose_figures(ui, view, model);
	struct list *names = names_of(view);
	struct pen cost;

	/* A replay may have gone back to before the selected window. */
	if (names->selected >= model->windows.rows.len)
		view->page = PAGE_OF_NAMES;
	if (!event || !model->windows.rows.len) {
		view->page = PAGE_OF_NAMES;
		names->rows.len = 0;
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
	cost = area_line(area_take_bottom(&area, area.height > 4 && view->page != PAGE_OF_SLOWEST),
			 0);
	if (has_wide_region(model)) {
		struct pen note = area_line(area_take_bottom(&area, area.height > 4), 0);

		pen_text(&note, INK_WARNING,
			 " region* covers the whole target, not only the thread that marked it.");
	}
	if (view->page == PAGE_OF_NAMES && view->wall) {
		thread_time_draw_note(&area, model, area.height / 12);
		wall_table_draw(names, model, &area,
				area.height < 2 * DETAIL_LEAST ? area.height : area.height * 2 / 5);
	} else if (view->page == PAGE_OF_NAMES) {
		window_events_draw(names, model, ui->event, &area,
				   area.height < 2 * DETAIL_LEAST ? area.height : area.height / 2);
	}
	if (!list_current(names))
		return;
	draw_empty_cost(cost, model, &model->windows.rows.at[names->selected],
			view->wall ? NULL : event);
	draw_window(view, model, &model->windows.rows.at[names->selected], ui->event, area);
}

static void turn_to(struct windows *view, enum windows_page page)
{
	view->page = page;
	view->instances.filter[0] = view->instances.search[0] = '\0';
	window_time_reset(&view->time);
}

/* Enter gives the best that the run has: the slowest, the hottest functions, or the instances. */
static int meaning_of_enter(const struct ui *ui, const struct windows *view)
{
	if (view->page == PAGE_OF_INSTANCES)
		return ACTION_INSTANCES;
	if (view->has_slowest)
		return ACTION_ENTER;
	return ui->sampled || !view->has_instances ? VIEW_FUNCTIONS : ACTION_INSTANCES;
}

static void open_keys(struct ui *ui, const struct windows *view)
{
	struct split_scope scope = { .kind = SCOPE_SYSCALL };

	TEXT_FORMAT(scope.name, SCOPE_SYSCALL_PREFIX "%s", view->selected);
	if (view->is_syscall)
		splits_open(ui, &scope);
	else
		ui_notify(ui, INK_WARNING,
			  "Only a syscall is split here. In Events, b splits an event by window.");
}

static bool act(struct ui *ui, void *state, int action)
{
	struct windows *view = state;

	if (view->page == PAGE_OF_SLOWEST && window_time_act(&view->time, action))
		return true;
	if (action == ACTION_PREVIOUS_EVENT || action == ACTION_NEXT_EVENT) {
		view->step = action == ACTION_NEXT_EVENT ? 1 : -1;
		return true;
	}
	if (!list_current(names_of(view)))
		return false;
	if (action == ACTION_ENTER)
		action = meaning_of_enter(ui, view);
	if (action == VIEW_FUNCTIONS)
		functions_open(ui, view->selected);
	else if (action == ACTION_SPLIT)
		open_keys(ui, view);
	else if (action == ACTION_ENTER)
		turn_to(view, PAGE_OF_SLOWEST);
	else if (action == ACTION_INSTANCES && !view->has_instances)
		ui_notify(ui, INK_WARNING,
			  "Only control windows and regions list their instances.");
	else if (action == ACTION_INSTANCES)
		turn_to(view, view->page == PAGE_OF_INSTANCES ? PAGE_OF_NAMES : PAGE_OF_INSTANCES);
	else if (action == ACTION_BACK && view->page != PAGE_OF_NAMES)
		turn_to(view, PAGE_OF_NAMES);
	else
		return false;
	return true;
}

static bool offers(const void *state, int action)
{
	return action != ACTION_SPLIT || ((const struct windows *)state)->is_syscall;
}

static void release(void *state)
{
	struct windows *view = state;

	VEC_FREE(view->by_event.rows);
	VEC_FREE(view->by_wall.rows);
	VEC_FREE(view->instances.rows);
	window_time_free(&view->time);
}

const struct view windows_view = {
	.name = "Windows",
	.state_size = sizeof(struct windows),
	.list = current_list,
	.draw = draw,
	.act = act,
	.offers = offers,
	.release = release,
};
