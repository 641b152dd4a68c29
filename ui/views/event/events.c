/* The Events view: a row per event, then the selected one's origin and the processes behind it. */
#include <sys/param.h>

#include "base/text.h"
#include "ui/views/event/event_table.h"
#include "ui/views/event/event_terms.h"
#include "ui/views/event/origin.h"
#include "ui/views/event/top_processes.h"
#include "ui/views/split/splits.h"

enum {
	PANE_LEAST = 3,  /* its titles and two rows */
	PANE_USUAL = 10, /* with less than this left for it, the origin is cut short */
	ORIGIN_MOST = 16,
};

struct events {
	struct event_rows rows;
	struct top_processes pane;
	size_t shared;    /* ui->event as this view left it */
	size_t pane_rows; /* the most that it has had, so that the panes hold still */
	unsigned terms;   /* from event_terms_shown() */
	bool placed;      /* the selection has had its first place */
	bool has_cpus;    /* the selected event is already counted by CPU */
	bool has_pane;    /* it is on the screen, with rows to choose from */
	bool in_pane;     /* it has the cursor */
};

static struct list *list_of(void *state)
{
	struct events *view = state;

	return view->in_pane ? &view->pane.list : &view->rows.list;
}

static bool is_broad(enum target_kind kind)
{
	return kind == TARGET_SYSTEM || kind == TARGET_CPUS || kind == TARGET_OWN;
}

/* With no program to study, switches say more of what goes on than the clock that comes first. */
static void place_selection(struct ui *ui, struct events *view, const struct model *model)
{
	const struct model_event *switches = model_find(model, "context-switches");

	if (!view->placed && !ui->pressed && is_broad(model->run.kind) && switches &&
	    model->events.at->info.nanoseconds)
		ui->event = (size_t)(switches - model->events.at);
	view->placed |= switches != NULL;
	if (ui->event != view->shared)
		event_rows_select(&view->rows, model, ui->event);
}

/* The table gets the lines that it needs, as long as the panes below keep theirs. */
static int table_height(const struct list *list, int height)
{
	if (height < ORIGIN_LINES + 5)
		return height;
	return MIN(MAX((int)list->rows.len, 1) + 1, height - MAX(ORIGIN_LINES, height / 3));
}

/* A list of processes under an event would blame them for it. Windows are not kept by task. */
static bool has_culprits(const struct task_groups *groups, const struct model_event *event)
{
	return status_has_value(model_value(event, SPAN_RUN).status) &&
	       !groups->query.difference.model->focus.window &&
	       task_query_has_event(&groups->query, event) &&
	       !explain_context(event->info.canonical);
}

/* The origin has all its lines if the processes can spare them, and otherwise its first few. */
static int pane_height(struct events *view, const struct task_groups *groups, int brief, int height)
{
	const int full = MIN(MAX(ORIGIN_LINES + 1, height * 2 / 5), ORIGIN_MOST);
	const int least = MIN(brief, MAX(height - PANE_LEAST - 1, ORIGIN_WITH_CAUSES));
	size_t rows = 0;
	int lines;

	TASK_GROUP_EACH(group, groups, groups->all.at)
		rows++;
	view->pane_rows = MAX(view->pane_rows, rows);
	lines = MIN((int)MIN(view->pane_rows, (size_t)height) + 1,
		    height - (height - full >= PANE_USUAL ? full : least));
	return rows && lines >= MIN(PANE_LEAST, (int)view->pane_rows + 1) ? lines : 0;
}

/* A click on whichever list lacks the cursor brings it there. */
static void add_buttons(struct ui *ui, const struct events *view)
{
	const struct area area = view->in_pane ? view->rows.list.area : view->pane.list.area;

	for (int line = 0; line < area.height; line++)
		*VEC_PUSH(ui->buttons) =
			(struct button){ area.y + line, area.x, area.x + area.width,
					 view->in_pane ? ACTION_BACK : ACTION_ENTER };
}

static void draw_panes(struct ui *ui, struct events *view, const struct task_groups *groups,
		       const struct model_event *event, struct area area)
{
	const struct model *model = ui->totals.model;
	const int lines =
		has_culprits(groups, event)
			? pane_height(view, groups, origin_least(ui, model, event), area.height)
			: 0;
	const struct area pane = area_take_bottom(&area, lines);

	origin_draw(ui, model, event, event_table_shows_busy_time(&view->rows, event), area);
	view->has_pane = lines > 0;
	if (!view->has_pane)
		return;
	top_processes_draw(&view->pane, groups, event, view->in_pane, pane);
	add_buttons(ui, view);
}

/* Once the run has ended, its last moment says little. Inside one command, it is which process. */
static struct task_groups make_groups(const struct ui *ui, const struct model *model)
{
	return task_groups_make(model,
				*model->focus.tasks.command ? GROUP_BY_NOTHING : GROUP_BY_COMMAND,
				model->ended ? SPAN_RUN : SPAN_REFRESH, ui->totals.baseline);
}

static void draw(struct ui *ui, void *state, const struct model *model, struct area area)
{
	struct events *view = state;
	struct list *list = &view->rows.list;
	struct task_groups groups = make_groups(ui, model);

	place_selection(ui, view, model);
	view->rows.resumed = ui->gate_used && model->gate.open && !model->run.controlled &&
			     is_broad(ui->main_state.kind);
	view->rows.gated = (ui->gate_used || model->run.controlled) && !view->rows.resumed;
	event_table_define(&view->rows);
	event_rows_fill(&view->rows, &ui->totals);
	list->dormant = view->in_pane;
	event_table_draw(&view->rows, &groups,
			 view->rows.gated || ui->reset || model->ended || model->run.narrowed ||
				 model->focus.window,
			 area_take_top(&area, table_height(list, area.height)));
	view->terms = event_terms_shown(&view->rows);
	view->has_pane = false;
	if (list_current(list)) {
		const struct model_event *event = &model->events.at[event_row_id(list->selected)];

		list->chosen = true;
		ui->event = view->shared = event_row_id(list->selected);
		ui->topic = event->info;
		view->has_cpus = model_by_cpu(model, event) != NULL;
		draw_panes(ui, view, &groups, event, area);
	} else {
		area_prose(&area, INK_DIM,
			   *list->filter      ? " No event matches."
			   : ui_is_replay(ui) ? " No event was counted at this time."
					      : " Press a to add an event.");
	}
	view->in_pane &= view->has_pane;
	task_groups_free(&groups);
}

static void show_cpus(struct ui *ui, struct events *view, bool shown)
{
	struct error error = { 0 };

	if (!shown) {
		ids_remove(&view->rows.by_cpu, (int32_t)ui->event);
		event_rows_return_to(&view->rows, ui->event);
	} else if (ui->topic.status == STATUS_UNSUPPORTED || ui->topic.status == STATUS_DENIED) {
		ui_notify(ui, INK_WARNING, "It has no count to break down.");
	} else if (focus_label(ui, 0)) {
		ui_notify(ui, INK_WARNING, "In a focus, b splits an event by cpu.");
	} else if (ui->topic.source == SOURCE_PROC) {
		ui_notify(ui, INK_WARNING, "/proc does not break its counts down by CPU.");
	} else if (!view->has_cpus && ui_is_replay(ui)) {
		ui_notify(ui, INK_WARNING,
			  "Up to here it was not counted by CPU, as -a or -C would have it.");
	} else if (!view->has_cpus && (ui->ended || ui->paused)) {
		ui_notify(ui, INK_WARNING, "It was not counted by CPU before the %s.",
			  ui->ended ? "run ended" : "display was paused");
	} else if (!view->has_cpus && ui->host->split_event(ui->host->context, ui->event, &error)) {
		ui_complain(ui, &error);
	} else {
		ids_add(&view->rows.by_cpu, (int32_t)ui->event);
	}
}

static void open_keys(struct ui *ui)
{
	struct split_scope scope = { .kind = SCOPE_EVENT, .id = ui->event };

	TEXT_COPY(scope.name, ui->topic.name);
	splits_open(ui, &scope);
}

static bool act_on_fold(struct ui *ui, struct event_rows *rows, int action)
{
	const bool open = ids_contain(&rows->open_folds, (int32_t)ui->event);

	if (open && (action == ACTION_ENTER || action == ACTION_LEFT))
		ids_remove(&rows->open_folds, (int32_t)ui->event);
	else if (action == ACTION_ENTER || action == ACTION_RIGHT)
		ids_add(&rows->open_folds, (int32_t)ui->event);
	return action == ACTION_ENTER || action == ACTION_LEFT || action == ACTION_RIGHT;
}

static bool act_in_pane(struct ui *ui, struct events *view, int action)
{
	const struct list *list = &view->pane.list;

	if (action == ACTION_ENTER) {
		top_processes_enter(&view->pane, ui);
		return true;
	}
	if ((action == ACTION_UP && !list->cursor) ||
	    (action == ACTION_BACK && !*list->search && !*list->filter)) {
		view->in_pane = false;
		return true;
	}
	return false;
}

static bool act(struct ui *ui, void *state, int action)
{
	struct events *view = state;
	const struct row *row = list_current(&view->rows.list);
	const bool split = ids_contain(&view->rows.by_cpu, (int32_t)ui->event);
	const bool on_fold = row && event_row_kind(row->key) == ROW_OF_FOLD;

	if (!row)
		return false;
	if (view->in_pane && act_in_pane(ui, view, action))
		return true;
	if (on_fold && act_on_fold(ui, &view->rows, action))
		return true;
	if (action == ACTION_ENTER && view->has_pane)
		view->in_pane = true;
	else if (action == ACTION_ENTER)
		ui_act(ui, VIEW_EXPLAIN);
	else if (action == ACTION_SPLIT)
		open_keys(ui);
	else if (action == ACTION_REMOVE && on_fold)
		ui_notify(ui, INK_WARNING,
			  "Enter opens this line into its events, for d to remove.");
	else if (action == ACTION_REMOVE)
		ui_remove_event(ui, ui->event, ui->topic.name);
	else if (action == ACTION_CPUS || action == (split ? ACTION_LEFT : ACTION_RIGHT))
		show_cpus(ui, view, !split);
	else
		return false;
	return true;
}

static void release(void *state)
{
	struct events *view = state;

	event_rows_free(&view->rows);
	top_processes_free(&view->pane);
}

static bool offers(const void *state, int action)
{
	const struct events *view = state;

	return action != ACTION_ENTER || view->has_pane;
}

static bool shows_term(const void *state, size_t index)
{
	const struct events *view = state;

	return view->terms >> index & 1;
}

const struct view events_view = {
	.name = "Events",
	.state_size = sizeof(struct events),
	.list = list_of,
	.draw = draw,
	.act = act,
	.release = release,
	.offers = offers,
	.terms = event_terms,
	.shows_term = shows_term,
};
