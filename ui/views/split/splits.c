/* The Splits view: a trail of pages, each a menu of keys or the top of one split. */
#include "ui/views/split/splits.h"

#include <string.h>

#include "base/text.h"
#include "ui/views/split/split_menu.h"
#include "ui/views/split/split_top.h"
#include "ui/views/split/split_words.h"

enum {
	PAGES_MAX = 16, /* with more, the first is forgotten */
	NOT_LOADED = SPLITS_MAX,
};

struct splits_page {
	bool is_menu;
	struct split_menu menu;
	struct split_top top;
};

/* Choosing the same again opens it, and loads nothing. */
struct started_split {
	struct split_scope scope;
	struct split_info info;
	size_t number;
};

struct splits {
	struct splits_page pages[PAGES_MAX];
	size_t at;
	size_t latest; /* the split that was last shown */
	bool has_several, has_origin;
	enum view_id origin; /* where Esc leads from the first page */
	VEC(struct started_split) started;
};

static struct splits_page *page_of(struct splits *view)
{
	return &view->pages[view->at];
}

static struct list *current_list(void *state)
{
	struct splits_page *page = page_of(state);

	return page->is_menu ? &page->menu.list : &page->top.list;
}

static void clear_page(struct splits_page *page)
{
	split_menu_free(&page->menu);
	split_top_free(&page->top);
	*page = (struct splits_page){ 0 };
}

static struct splits_page *push_page(struct splits *view)
{
	/* It has found its row, and would only cost one more Esc on the way back. */
	current_list(view)->search[0] = '\0';
	if (view->at + 1 < PAGES_MAX)
		return &view->pages[++view->at];
	clear_page(view->pages);
	memmove(view->pages, view->pages + 1, view->at * sizeof(*view->pages));
	*page_of(view) = (struct splits_page){ 0 };
	return page_of(view);
}

static void pop_page(struct splits *view)
{
	clear_page(page_of(view));
	view->at--;
}

/* Leaves the top of the split that was last shown. */
static void clear_trail(struct splits *view)
{
	while (view->at)
		pop_page(view);
	clear_page(view->pages);
	view->pages->top.number = view->latest;
	view->has_origin = false;
}

static const char *why_absent(const struct ui *ui, size_t number)
{
	if (ui_is_replay(ui))
		return "This split was started later in the recording.";
	if (ui->paused && number != NOT_LOADED)
		return "This split was started after the display was paused; p lets it go on.";
	return ui->ended ? "The run ended before this split could start."
			 : "Loading the split into the kernel...";
}

static void draw(struct ui *ui, void *state, const struct model *model, struct area area)
{
	struct splits *view = state;
	struct splits_page *page = page_of(view);

	view->has_several = model->splits.splits.len > 1;
	if (page->is_menu) {
		split_menu_draw(&page->menu, model, area);
	} else if (page->top.number < model->splits.splits.len) {
		view->latest = page->top.number;
		split_top_draw(&page->top, model, ui->reset ? &ui->baseline : NULL, area);
	} else {
		page->top.list.rows.len = 0;
		area_rule(&area, "Split", "");
		area = area_inset(area);
		area_prose(&area, INK_TEXT, why_absent(ui, page->top.number));
	}
}

static const struct ui_host *host_of(const struct ui *ui)
{
	return &view_source_choose(ui, VIEW_SPLITS).run->host;
}

/* What an action needs to know of a split, copied out of the live model. */
struct split_facts {
	size_t splits; /* how many there are. The rest is zero if this is none of them */
	bool running;
	struct split_info info;
};

static struct split_facts look_up(const struct ui *ui, size_t number)
{
	const struct ui_host *host = host_of(ui);
	const struct model *model = host->hold_model(host->context);
	struct split_facts facts = { .splits = model->splits.splits.len };

	if (number < facts.splits) {
		facts.running = !model->splits.splits.at[number].ended;
		facts.info = model->splits.splits.at[number].info;
	}
	host->release_model(host->context);
	return facts;
}

static bool lists_a_split(const struct ui *ui, const struct split_menu *menu)
{
	const struct ui_host *host = host_of(ui);
	const struct model *model = host->hold_model(host->context);
	bool lists = false;

	VEC_EACH(split, model->splits.splits)
		lists |= split_menu_lists(menu, split);
	host->release_model(host->context);
	return lists;
}

/* Returns false, and says why, if the menu would have nothing to offer. */
static bool load_keys(struct ui *ui, struct split_menu *menu)
{
	struct error error = { 0 };

	if (ui_is_replay(ui) || ui->ended)
		return lists_a_split(ui, menu) || ui_is_live(ui, "start a split");
	if (!host_of(ui)->split_keys(host_of(ui)->context, &menu->scope, &menu->keys, &error))
		return true;
	ui_complain(ui, &error);
	split_menu_free(menu);
	return false;
}

/* A syscall is split in the run that timed it, and an event in one that has only the focus. */
static bool choose_run(struct ui *ui, const struct split_scope *scope)
{
	struct ui_run *run =
		scope->kind == SCOPE_SYSCALL ? ui->run : view_source_for_splitting(ui, scope->id);

	if (run_has_failed(run)) {
		ui_complain(ui, &run->failure);
		return false;
	}
	if (run != view_source_choose(ui, VIEW_SPLITS).run)
		ui_clear_view(ui, VIEW_SPLITS);
	focus_current(ui)->splitting = run == focus_current(ui)->base ? NULL : run;
	return true;
}

void splits_open(struct ui *ui, const struct split_scope *scope)
{
	struct splits *view = ui->states[VIEW_SPLITS];
	struct split_menu menu = { .scope = *scope };

	if (!choose_run(ui, scope) || !load_keys(ui, &menu))
		return;
	clear_trail(view);
	*view->pages = (struct splits_page){ .is_menu = true, .menu = menu };
	view->has_origin = true;
	view->origin = ui->previous_view = ui->view;
	ui->view = VIEW_SPLITS;
}

static void open_keys_of_split(struct ui *ui, struct splits *view, size_t number)
{
	const struct split_facts facts = look_up(ui, number);
	struct split_menu menu = { .scope = { .kind = SCOPE_SPLIT, .id = number },
				   .base = facts.info };

	TEXT_COPY(menu.scope.name, facts.info.name);
	VEC_EACH(started, view->started)
		if (started->number == number)
			menu.scope = started->scope;
	if (number < facts.splits && load_keys(ui, &menu))
		*push_page(view) = (struct splits_page){ .is_menu = true, .menu = menu };
}

static const struct started_split *find_started(const struct ui *ui, const struct splits *view,
						const struct started_split *wanted)
{
	const struct split_phrase title = split_words_title(&wanted->info, true);

	VEC_EACH(started, view->started)
		if (started->scope.kind == wanted->scope.kind &&
		    started->scope.id == wanted->scope.id &&
		    text_equal(split_words_title(&started->info, true).text, title.text) &&
		    look_up(ui, started->number).running)
			return started;
	return NULL;
}

static void start_split(struct ui *ui, struct splits *view, enum split_use use)
{
	const struct split_menu *menu = &page_of(view)->menu;
	struct started_split wanted = { .scope = menu->scope };
	struct error error = { 0 };

	if (!ui_is_live(ui, "start a split"))
		return;
	if (split_menu_choose(menu, use, &wanted.info, &error)) {
		ui_complain(ui, &error);
		return;
	}
	const struct started_split *started = find_started(ui, view, &wanted);

	push_page(view)->top.number = started ? started->number : NOT_LOADED;
	if (started)
		return;
	ui_paint(ui);
	const int number =
		host_of(ui)->add_split(host_of(ui)->context, &wanted.scope, &wanted.info, &error);

	if (number < 0) {
		pop_page(view);
		ui_complain(ui, &error);
		return;
	}
	page_of(view)->top.number = wanted.number = (size_t)number;
	*VEC_PUSH(view->started) = wanted;
}

static void end_split(struct ui *ui, size_t number)
{
	if (!ui_is_live(ui, "end a split"))
		return;
	if (!look_up(ui, number).running) {
		ui_notify(ui, INK_WARNING, "This split is not counting.");
		return;
	}
	host_of(ui)->end_split(host_of(ui)->context, number);
	ui_notify(ui, INK_GOOD, "Ended the split. It keeps its figures, and costs nothing more.");
}

static void turn_to_another(struct ui *ui, struct splits_page *page, bool forward)
{
	const size_t number = page->top.number, count = look_up(ui, number).splits;

	if (count < 2)
		return;
	clear_page(page);
	page->top.number = (number + (forward ? 1 : count - 1)) % count;
}

static bool go_back(struct ui *ui, struct splits *view)
{
	const struct list *list = current_list(view);

	if (*list->search || *list->filter || ui->warnings_dismissed < ui->warnings)
		return false;
	if (view->at) {
		pop_page(view);
		return true;
	}
	if (view->has_origin)
		ui->previous_view = view->origin;
	else if (ui->previous_view == VIEW_HELP)
		ui->previous_view = VIEW_EVENTS;
	clear_trail(view);
	return false;
}

static bool act_on_menu(struct ui *ui, struct splits *view, int action)
{
	const struct split_menu *menu = &page_of(view)->menu;
	const int number = split_menu_split(menu);

	if (number >= 0 && action == ACTION_ENTER)
		push_page(view)->top.number = (size_t)number;
	else if (number >= 0 && action == ACTION_REMOVE)
		end_split(ui, (size_t)number);
	else if (split_menu_key(menu) && action == ACTION_ENTER)
		start_split(ui, view, SPLIT_USE_VALUES);
	else if (split_menu_key(menu) && (action == ACTION_SUM || action == ACTION_HISTOGRAM))
		start_split(ui, view, action == ACTION_SUM ? SPLIT_USE_SUM : SPLIT_USE_HISTOGRAM);
	else
		return false;
	return true;
}

static bool act_on_top(struct ui *ui, struct splits *view, int action)
{
	struct splits_page *page = page_of(view);

	if (action == ACTION_SPLIT)
		open_keys_of_split(ui, view, page->top.number);
	else if (action == ACTION_REMOVE)
		end_split(ui, page->top.number);
	else if (action == ACTION_LEFT || action == ACTION_RIGHT)
		turn_to_another(ui, page, action == ACTION_RIGHT);
	else
		return false;
	return true;
}

static bool act(struct ui *ui, void *state, int action)
{
	struct splits *view = state;
	const struct splits_page *page = page_of(view);

	if (action == ACTION_BACK)
		return go_back(ui, view);
	if (action != VIEW_SPLITS)
		return (page->is_menu ? act_on_menu : act_on_top)(ui, view, action);
	if (!page->is_menu || *page->menu.scope.name)
		push_page(view)->is_menu = true;
	return true;
}

static bool offers(const void *state, int action)
{
	const struct splits *view = state;
	const struct splits_page *page = &view->pages[view->at];
	const struct split_key *key = page->is_menu ? split_menu_key(&page->menu) : NULL;

	switch (action) {
	case ACTION_ENTER:
		return page->is_menu;
	case ACTION_SUM:
	case ACTION_HISTOGRAM:
		return key && key->is_quantity;
	case ACTION_REMOVE:
		return !key;
	case ACTION_RIGHT:
		return !page->is_menu && view->has_several;
	case ACTION_SPLIT:
	case ACTION_SORT_RIGHT:
	case ACTION_INVERT:
	case ACTION_RESET:
		return !page->is_menu;
	default:
		return action != ACTION_ADD && action != VIEW_WHY && action != VIEW_FUNCTIONS;
	}
}

static void release(void *state)
{
	struct splits *view = state;

	clear_trail(view);
	VEC_FREE(view->started);
}

static const struct term terms[] = {
	{ "key", "what tells hits apart: a field of the event, or their task" },
	{ "SUM, MEAN", "of the field that is added up, in all and for each hit" },
	{ "4K..8K", "from 4,096 up to 8,191" },
	{ "ptr#3", "a kernel address, numbered in order of appearance" },
	{ "(other)", "the values that found no room" },
	{ "(unseen)", "hits that were counted, and did not reach the split" },
	{ 0 },
};

const struct view splits_view = {
	.name = "Splits",
	.state_size = sizeof(struct splits),
	.list = current_list,
	.draw = draw,
	.act = act,
	.offers = offers,
	.release = release,
	.terms = terms,
};
