/* The Help view: the keys that apply to the view that it was opened from, and that view's terms. */
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "ui/help.h"
#include "ui/widgets/pager.h"

enum {
	KEYS_WIDTH = 9,
	COLUMN_WIDTH = 39,
	TERM_WIDTH = 17,
	GROUP_SIZE = 8,
};

/* Keys that most views have share an entry. Without `keys`, it names those that apply. */
#define ACTIONS(...) { __VA_ARGS__ }, sizeof((int[]){ __VA_ARGS__ }) / sizeof(int)
/* clang-format off */
static const struct group {
	int actions[GROUP_SIZE];
	size_t count;
	const char *keys, *text; /* without text, it goes without saying */
} groups[] = {
	{ ACTIONS(ACTION_PLAY), NULL, "pause or play" },
	{ ACTIONS(ACTION_STEP, ACTION_STEP_BACK), NULL, "next, previous reading" },
	{ ACTIONS(ACTION_NEXT_EDGE, ACTION_PREVIOUS_EDGE), NULL, "next, last edge of a window" },
	{ ACTIONS(ACTION_SKIP, ACTION_SKIP_BACK), NULL, "seek forward, back" },
	{ ACTIONS(ACTION_TO_START, ACTION_TO_END, ACTION_GO_TO), NULL, "to the start, the end, a time" },
	{ ACTIONS(ACTION_SPEED_UP, ACTION_SLOW_DOWN), NULL, "play faster, slower" },
	{ ACTIONS(VIEW_WHY), "w", "why: where the time goes" },
	{ ACTIONS(VIEW_FUNCTIONS), NULL, "the hottest functions" },
	{ ACTIONS(VIEW_SYSCALLS), NULL, "syscalls, their time, errors" },
	{ ACTIONS(VIEW_SPLITS), NULL, "the splits so far" },
	{ ACTIONS(VIEW_OUTPUT), NULL, "the command's output" },
	{ ACTIONS(ACTION_ADD), NULL, "add an event; Tab completes" },
	{ ACTIONS(ACTION_SEARCH, ACTION_SEARCH_NEXT, ACTION_SEARCH_PREVIOUS), NULL, "search; next, previous match" },
	{ ACTIONS(ACTION_FILTER), NULL, "show only what matches" },
	{ ACTIONS(ACTION_SORT_LEFT, ACTION_SORT_RIGHT, ACTION_INVERT), NULL, "sort by a column; invert" },
	{ ACTIONS(ACTION_RESET, ACTION_UNRESET), NULL, "totals from now; Z undoes it" },
	{ ACTIONS(ACTION_PAUSE), NULL, "pause the display" },
	{ ACTIONS(ACTION_SLOWER, ACTION_FASTER), NULL, "longer, shorter interval" },
	{ ACTIONS(ACTION_GATE), NULL, "gate: stop, resume counting" },
	{ ACTIONS(VIEW_EVENTS, VIEW_TASKS, VIEW_WINDOWS, VIEW_EXPLAIN, VIEW_TRACE, VIEW_BROWSE,
		  ACTION_NEXT_VIEW, ACTION_PREVIOUS_VIEW), "1-7 Tab", "choose a view" },
	{ ACTIONS(ACTION_BACK), NULL, "clear the search, or go back" },
	{ ACTIONS(ACTION_UP, ACTION_DOWN, ACTION_LEFT, ACTION_RIGHT, ACTION_PAGE_UP, ACTION_PAGE_DOWN,
		  ACTION_FIRST, ACTION_LAST), NULL, NULL },
	{ ACTIONS(VIEW_HELP, ACTION_QUIT, ACTION_REPAINT, ACTION_SUSPEND), NULL, NULL },
};
/* clang-format on */

/* Fills the page's lines with as many columns as fit. */
struct flow {
	struct page *page;
	size_t width, used;
};

static void add_key(struct flow *flow, const char *keys, const char *text)
{
	const size_t length = MAX(KEYS_WIDTH, strlen(keys) + 1) + strlen(text);
	const size_t start = roundup(flow->used, COLUMN_WIDTH);
	char padded[2 * COLUMN_WIDTH];

	if (!flow->used || start + length > flow->width) {
		(void)VEC_PUSH(flow->page->lines);
		flow->used = 0;
	}
	const size_t gap = roundup(flow->used, COLUMN_WIDTH) - flow->used;

	TEXT_FORMAT(padded, "%*s%-*s ", (int)gap + (flow->used > 0), "", KEYS_WIDTH - 1, keys);
	pager_span(flow->page, PAGE_CODE, padded);
	pager_span(flow->page, PAGE_TEXT, text);
	flow->used += gap + length + 1;
}

static bool is_in_group(const struct binding *binding, const struct group *group)
{
	for (size_t i = 0; !binding_is_special(binding) && i < group->count; i++)
		if (group->actions[i] == binding->action)
			return true;
	return false;
}

static bool is_grouped(const struct binding *binding)
{
	for (size_t i = 0; i < ARRAY_LEN(groups); i++)
		if (is_in_group(binding, &groups[i]))
			return true;
	return false;
}

static void add_group(struct flow *flow, const struct ui *ui, const struct group *group)
{
	char keys[COLUMN_WIDTH] = "";

	for (size_t i = 0; binding_at(i); i++)
		if (is_in_group(binding_at(i), group) &&
		    ui_offers(ui, ui->previous_view, binding_at(i)))
			TEXT_APPEND(keys, "%s%s", *keys ? " " : "",
				    key_label(binding_at(i)->keys[0]).text);
	if (*keys && group->text)
		add_key(flow, group->keys ? group->keys : keys, group->text);
}

/* The long entries come first, so that the short ones pair up. */
static void add_own_keys(struct flow *flow, const struct ui *ui, bool long_ones)
{
	for (size_t i = 0; binding_at(i); i++) {
		const struct binding *binding = binding_at(i);

		if ((KEYS_WIDTH + strlen(binding->help) >= COLUMN_WIDTH) == long_ones &&
		    !is_grouped(binding) && ui_offers(ui, ui->previous_view, binding))
			add_key(flow, key_label(binding->keys[0]).text, binding->help);
	}
}

static void add_term(struct page *page, const struct theme *theme, struct term term)
{
	char padded[128];

	TEXT_FORMAT(padded, "%s%*s", term.text, MAX(1, TERM_WIDTH - text_cells(theme, term.text)),
		    "");
	pager_line(page, PAGE_HOOK, padded);
	pager_span(page, PAGE_TEXT, term.meaning);
}

static void draw(struct ui *ui, void *state, const struct model *model, struct area area)
{
	const struct view *view = ui_view(ui->previous_view);
	struct page page = pager_page(area);
	struct flow flow = { &page,
			     .width = (size_t)MIN(MAX(area.width - 2, 0), 3 * COLUMN_WIDTH) };
	const struct term coverage = help_coverage_term(ui->last_view.coverage);
	char title[64];

	add_own_keys(&flow, ui, true);
	add_own_keys(&flow, ui, false);
	for (size_t i = 0; i < ARRAY_LEN(groups); i++)
		add_group(&flow, ui, &groups[i]);
	pager_line(&page, PAGE_TEXT, "");
	for (const struct term *term = view->terms; term && term->text; term++)
		if (help_can_show(&page, term) && !ui->last_view.lacks_run &&
		    (!view->shows_term ||
		     view->shows_term(ui->states[ui->previous_view], (size_t)(term - view->terms))))
			add_term(&page, area.theme, *term);
	if (coverage.meaning)
		add_term(&page, area.theme, coverage);
	if (ui_uses_gate(ui, model))
		add_term(&page, area.theme, help_gate_term);
	TEXT_FORMAT(title, "Keys and marks of %s", view->name);
	pager_draw(state, area, title, &page);
	page_free(&page);
}

static bool offers(const void *state, int action)
{
	(void)state;
	return action == ACTION_BACK || action == ACTION_QUIT || action == ACTION_SEARCH;
}

const struct view help_view = {
	.name = "Help",
	.state_size = sizeof(struct list),
	.list = ui_first_list,
	.draw = draw,
	.offers = offers,
};
