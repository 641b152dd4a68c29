/* The Functions view: where the samples fell, in one window or in the whole run. */
#include "ui/views/functions.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "function/function_text.h"
#include "model/losses.h"
#include "ui/views/callers_page.h"
#include "ui/widgets/amount.h"
#include "ui/widgets/chart.h"
#include "ui/widgets/table.h"

enum {
	SHARE,
	BAR,
	SAMPLES,
	FUNCTION,
	OBJECT,
	COMMAND,
	COLUMNS
};

static const struct column columns[COLUMNS] = {
	[SHARE] = { "SHARE", 6, 0, ORDER_NONE, false, 0 },
	[BAR] = { "", 10, 3, ORDER_NONE, true, 0 },
	[SAMPLES] = { "SAMPLES", 8, 4, ORDER_NONE, false, 0 },
	[FUNCTION] = { "FUNCTION", 20, 0, ORDER_NONE, true, 60 },
	[OBJECT] = { "OBJECT", 14, 1, ORDER_NONE, true, 20 },
	[COMMAND] = { "COMMAND", 12, 2, ORDER_NONE, true, 3 },
};

enum {
	WIDE = 120,
	ROOMY_HEIGHT = 12,
	NOTE_LINES = 3,
	DETAIL_LINES = 3,
};

struct functions {
	struct list list;
	struct callers_page callers;
	size_t event;                 /* among those that are sampled */
	bool wants_callers;           /* of the selected row, at the next draw */
	bool has_windows, has_events; /* to go through */
	char shown[WINDOW_NAME_SIZE];
	int step; /* the way to move among the windows at the next draw */
};

void functions_open(struct ui *ui, const char *window)
{
	ui_show(ui, VIEW_FUNCTIONS);
	TEXT_COPY(ui->window, window);
}

static bool has_many_commands(const struct model *model)
{
	return model->run.kind > TARGET_THREADS;
}

static struct profile_query query_of(const struct model *model, size_t event, const char *window)
{
	const unsigned keys = has_many_commands(model) ? RANK_ALL : RANK_OBJECT | RANK_FUNCTION;

	return (struct profile_query){ .event = event, .window = window, .keys = keys };
}

static uint64_t key_of(const struct hot_function *hot)
{
	const uint64_t function = text_hash(hot->frame.kernel, hot->frame.function);

	return text_hash(text_hash(function, hot->frame.path), hot->comm);
}

static void fill(struct list *list, const struct model *model, const struct ranking *ranking,
		 int width)
{
	table_define(list, columns, COLUMNS);
	if (!has_many_commands(model))
		list->columns[COMMAND].width = 0;
	if (width >= WIDE) {
		list->columns[BAR].width *= 2;
		list->columns[OBJECT].width *= 2;
	}
	list->rows.len = 0;
	VEC_EACH(hot, ranking->rows) {
		const struct frame_text *frame = &hot->frame;
		char label[2 * FRAME_TEXT_MAX + 32] = "";

		if (*list->search || *list->filter)
			TEXT_FORMAT(label, "%s %s %s", frame->function, frame->object, hot->comm);
		if (list_admits(list, label))
			list_add(list,
				 (struct row){ .key = key_of(hot), .label = label, .item = hot });
	}
}

static void draw_rows(const struct list *list, const struct ranking *ranking)
{
	for (int line = 0; list_row(list, line); line++) {
		const struct hot_function *hot = list_row(list, line)->item;
		const enum ink ink = hot->frame.kernel ? INK_TRACEPOINT : INK_CODE;
		struct cells cells = table_cells(list, line);

		pen_right(&cells.at[SHARE], INK_TEXT,
			  number_share(hot->weight.period, ranking->total.period).text);
		chart_bar(cells.at[BAR], INK_CHART, (double)hot->weight.period,
			  (double)ranking->total.period);
		draw_count(cells.at[SAMPLES], hot->weight.samples);
		pen_text(&cells.at[FUNCTION], ink,
			 function_text_shorten(hot->frame.function,
					       (size_t)pen_room(&cells.at[FUNCTION]))
				 .text);
		pen_text(&cells.at[OBJECT], INK_DIM, hot->frame.object);
		pen_text(&cells.at[COMMAND], INK_TEXT, hot->comm);
	}
}

static const char *why_empty(const char *window)
{
	if (!window)
		return " No sample has been taken so far.";
	return text_equal(window, WINDOW_OVERFLOW)
		       ? " This row stands for many names, and samples are kept by name."
		       : " No sample has fallen inside this window so far.";
}

static bool has_losses(const struct losses *lost)
{
	return lost->samples || lost->dropped_samples || lost->throttles;
}

void functions_draw_hottest(struct area area, const struct model *model, const char *window)
{
	struct ranking ranking = profile_rank(model, query_of(model, 0, window));
	struct list list = { .text = true };
	char title[WINDOW_NAME_SIZE + 16], remark[EVENT_NAME_SIZE + 96];

	TEXT_FORMAT(title, "Hottest in %s", window);
	TEXT_FORMAT(remark, "%s sample%s%s%s%s; f shows all",
		    number_grouped(ranking.total.samples).text,
		    ranking.total.samples == 1 ? "" : "s",
		    model->profile.events.len > 1 ? " of " : "",
		    model->profile.events.len > 1 ? model->profile.events.at[0].name : "",
		    has_losses(&model->lost) ? ", with losses" : "");
	area_rule(&area, title, ranking.rows.len ? remark : "");
	ranking.rows.len = MIN(ranking.rows.len, (size_t)area.height);
	fill(&list, model, &ranking, area.width);
	/* Every line is wanted for a row, so the columns are laid out where no titles fit. */
	table_settle(&list, (struct area){ .width = area.width });
	list_settle(&list, area);
	draw_rows(&list, &ranking);
	if (!ranking.rows.len)
		area_prose(&area, INK_DIM, why_empty(window));
	VEC_FREE(list.rows);
	VEC_FREE(ranking.rows);
}

/* Goes round the whole run, the windows that have closed, and those that only have samples. */
static void choose_window(struct ui *ui, const struct model *model, int step)
{
	const struct profile *profile = &model->profile;
	struct intern names = { 0 };
	size_t at;

	intern_add(&names, "", 0);
	VEC_EACH(row, model->windows.rows)
		intern_add(&names, row->name, strlen(row->name));
	VEC_EACH(scope, profile->scopes)
		intern_add(&names, intern_key(&profile->names, scope->name),
			   intern_size(&profile->names, scope->name));
	at = intern_add(&names, ui->window, strlen(ui->window));
	at = (at + (step < 0 ? names.ends.len - 1 : 1)) % names.ends.len;
	TEXT_COPY(ui->window, intern_key(&names, (uint32_t)at));
	intern_free(&names);
}

static void draw_note(struct area *area, enum ink ink, const char *text)
{
	const int lines = MIN(area_prose_height(area_inset(*area), text), NOTE_LINES);
	struct area place = area_inset(area_take_top(area, MIN(lines, area->height / 3)));

	area_prose(&place, ink, text);
}

static void draw_losses(struct area *area, const struct model *model)
{
	loss_list losses = losses_of_samples(model);
	char text[256] = "Shares may be off";

	VEC_EACH(loss, losses)
		TEXT_APPEND(text, "%s %s", loss == losses.at ? ":" : ";",
			    loss_describe(loss, LOSS_CLAUSE).text);
	draw_note(area, INK_ERROR, text);
	VEC_FREE(losses);
}

static void draw_source(struct area *area, const struct model *model, size_t number,
			const struct ranking *ranking)
{
	const struct sampled_event *event = &model->profile.events.at[number];
	const struct sample_weight total = ranking->total;
	char text[EVENT_NAME_SIZE + 160];

	TEXT_FORMAT(text, "%s sample%s of %s, %s", number_grouped(total.samples).text,
		    total.samples == 1 ? "" : "s", event->name,
		    sampled_event_rate(event, number_grouped).text);
	if (total.samples && total.samples != event->total.samples)
		TEXT_APPEND(text, "; %s of the run's",
			    number_share(total.period, event->total.period).text);
	if (model->profile.events.len > 1)
		TEXT_APPEND(text, "; event %zu of %zu", number + 1, model->profile.events.len);
	draw_note(area, INK_TEXT, text);
	if (has_losses(&model->lost))
		draw_losses(area, model);
	if (ranking_cut_chains(ranking))
		draw_note(area, ranking_has_many_cut(ranking) ? INK_WARNING : INK_DIM,
			  ranking_describe_chains(ranking).text);
	if (*ranking_describe_generated(ranking).text)
		draw_note(area, INK_WARNING, ranking_describe_generated(ranking).text);
	if (*model->profile.note && area->height >= ROOMY_HEIGHT)
		draw_note(area, INK_DIM, model->profile.note);
}

/* The selected row in full, since its columns may have cut it. */
static void draw_detail(struct area area, const struct hot_function *hot)
{
	char text[2 * FRAME_TEXT_MAX + 16];

	area_rule(&area, "Details", hot->frame.kernel ? "kernel mode" : "user mode");
	area = area_inset(area);
	/* Lines break at spaces, so less fits than they have room for. */
	for (int room = area.width * area.height;; room -= room / 8 + 1) {
		TEXT_FORMAT(text, "%s in %s",
			    function_text_shorten(hot->frame.function, (size_t)MAX(room, 0)).text,
			    hot->frame.path);
		if (room <= area.width || area_prose_height(area, text) <= area.height)
			break;
	}
	area_prose(&area, INK_TEXT, text);
}

static void draw_absence(const struct ui *ui, const struct profile *profile, struct area area)
{
	area_rule(&area, *profile->note ? "Nothing could be sampled" : "No samples", "");
	area = area_inset(area);
	area_prose(
		&area, *profile->note ? INK_WARNING : INK_TEXT,
		*profile->note ? profile->note
		: ui_is_replay(ui)
			? "Samples show which functions a window spent its time in, and this run was recorded without them. evtop record takes them unless it is given --no-samples."
		: ui->ended
			? "Samples show which functions the time went to, and the run ended before any were asked for."
			: "Samples can be started later for a region or a syscall, but not for this kind of window. Esc leaves it, and f then samples all the time.");
}

static void draw_title(struct ui *ui, const struct functions *view, struct area *area)
{
	char title[WINDOW_NAME_SIZE + 64], hint[32];

	TEXT_FORMAT(title, "%s in %s", view->callers.open ? "Callers" : "Hottest",
		    *ui->window          ? ui->window
		    : focus_label(ui, 0) ? focus_current(ui)->label
					 : "the whole run");
	TEXT_FORMAT(hint, "%s another window", area->theme->glyphs->sideways);
	area_rule(area, title, view->has_windows ? hint : "");
}

static void draw_table(struct list *list, const struct model *model, const struct ranking *ranking,
		       const char *window, struct area area)
{
	const struct area detail =
		area_take_bottom(&area, area.height >= ROOMY_HEIGHT ? DETAIL_LINES : 0);

	fill(list, model, ranking, area.width);
	table_settle(list, area);
	draw_rows(list, ranking);
	area = list->area;
	if (list_current(list))
		draw_detail(detail, list_current(list)->item);
	else
		area_prose(&area, INK_DIM,
			   ranking->rows.len ? " No function matches." : why_empty(window));
}

/* Between draws, the list knows its selected row only by its key. */
static void open_callers(struct functions *view, const struct ranking *ranking)
{
	VEC_EACH(hot, ranking->rows)
		if (key_of(hot) == view->list.selected)
			callers_page_open(&view->callers, hot);
}

static void draw(struct ui *ui, void *state, const struct model *model, struct area area)
{
	struct functions *view = state;
	struct list *list = &view->list;
	struct profile_query query;
	struct ranking ranking;

	if (*focus_current(ui)->window)
		TEXT_COPY(ui->window, focus_current(ui)->window);
	else if (view->step)
		choose_window(ui, model, view->step);
	view->step = 0;
	if (!text_equal(view->shown, ui->window)) {
		TEXT_COPY(view->shown, ui->window);
		list->chosen = false;
		list->cursor = 0;
	}
	list->rows.len = 0;
	view->has_events = model->profile.events.len > 1;
	view->has_windows = model->profile.events.len && !*focus_current(ui)->window &&
			    (model->windows.rows.len || model->profile.scopes.len);
	if (!model->profile.events.len) {
		view->callers.open = false;
		draw_absence(ui, &model->profile, area);
		return;
	}
	view->event %= model->profile.events.len;
	query = query_of(model, view->event, *ui->window ? ui->window : NULL);
	ranking = profile_rank(model, query);
	if (view->wants_callers)
		open_callers(view, &ranking);
	view->wants_callers = false;
	draw_title(ui, view, &area);
	draw_source(&area, model, view->event, &ranking);
	if (view->callers.open)
		callers_page_draw(&view->callers, model, query, &ranking, area);
	else
		draw_table(list, model, &ranking, query.window, area);
	VEC_FREE(ranking.rows);
}

static struct list *list_of(void *state)
{
	struct functions *view = state;

	return view->callers.open ? &view->callers.list : &view->list;
}

static bool act(struct ui *ui, void *state, int action)
{
	struct functions *view = state;
	const struct list *list = list_of(view);

	(void)ui;
	switch (action) {
	case ACTION_LEFT:
	case ACTION_RIGHT:
		view->step = action == ACTION_RIGHT ? 1 : -1;
		return true;
	case ACTION_NEXT_EVENT:
		view->event++;
		return true;
	case ACTION_ENTER:
		view->wants_callers = !view->callers.open && list_current(list);
		if (view->wants_callers)
			list_select(&view->list, list_current(list)->key);
		view->callers.open = false;
		return true;
	case ACTION_BACK:
		if (!view->callers.open || *list->search || *list->filter)
			return false;
		view->callers.open = false;
		return true;
	default:
		return false;
	}
}

static bool offers(const void *state, int action)
{
	const struct functions *view = state;

	if (action == ACTION_ENTER)
		return !view->callers.open;
	if (action == ACTION_NEXT_EVENT)
		return view->has_events;
	return view->has_windows || (action != ACTION_LEFT && action != ACTION_RIGHT);
}

static void release(void *state)
{
	struct functions *view = state;

	VEC_FREE(view->list.rows);
	VEC_FREE(view->callers.list.rows);
}

static const struct term terms[] = {
	{ "SAMPLES", "how often the function was the one running at a sample" },
	{ "SHARE", "of the sampled event; the functions that it calls are apart" },
	{ "OBJECT", "the program or library that the function is in" },
	{ "cut", "a call chain that lacks its outer callers" },
	{ "4,000 Hz", "samples for each second on a CPU" },
	{ 0 },
};

const struct view functions_view = {
	.name = "Functions",
	.state_size = sizeof(struct functions),
	.list = list_of,
	.draw = draw,
	.act = act,
	.offers = offers,
	.release = release,
	.terms = terms,
};
