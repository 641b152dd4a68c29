/* The Help view, made from the key table. */
#include "ui/help.h"

#include "base/text.h"
#include "ui/ui.h"
#include "ui/widgets/pager.h"

static const struct {
	const char *mark, *meaning;
} legend[] = {
	{ "OPEN, CLOSED", "the gate, with the innermost window and its number" },
	{ "IN WINDOW", "the open window so far; LAST WIN is the one that closed last" },
	{ "= equal, +3 extra", "the sum of the tracepoints against their software event" },
	{ "~1,234", "scaled: estimated from the time that it had a counter" },
	{ "1,234*", "partial: added or removed while the window was open" },
	{ "user-only", "the kernel's share was not permitted" },
	{ "running", "on a CPU" },
	{ "runnable", "could run, and had no CPU" },
	{ "blocked", "waited for something: a lock, a disk, a timer" },
	{ "TYPICAL", "the median instance; for a frequent wait, the mean" },
	{ "LOST", "detail that was dropped" },
};

static void add_entry(struct page *page, const char *term, const char *meaning)
{
	char padded[64];

	TEXT_FORMAT(padded, "  %-18s", term);
	pager_line(page, PAGE_CODE, padded);
	pager_span(page, PAGE_TEXT, meaning);
}

static void add_heading(struct page *page, const char *heading)
{
	if (page->lines.len)
		pager_line(page, PAGE_TEXT, "");
	pager_line(page, PAGE_HEADING, heading);
}

/* `section` is ONLY_REPLAY, IN_ALL_VIEWS for the keys that work everywhere, or one view. */
static bool belongs(const struct binding *binding, unsigned section)
{
	if (binding->views & ONLY_REPLAY)
		return section == ONLY_REPLAY;
	return binding->views & section &&
	       ((binding->views & IN_ALL_VIEWS) == IN_ALL_VIEWS) == (section == IN_ALL_VIEWS);
}

static void add_keys(struct page *page, const char *heading, unsigned section, bool replaying)
{
	for (size_t i = 0; binding_at(i); i++) {
		const struct binding *binding = binding_at(i);
		char keys[48] = "";

		if (!belongs(binding, section) || (replaying && binding->views & ONLY_LIVE))
			continue;
		if (heading)
			add_heading(page, heading);
		heading = NULL;
		for (size_t k = 0; k < ARRAY_LEN(binding->keys) && binding->keys[k]; k++)
			TEXT_APPEND(keys, "%s ", key_label(binding->keys[k]).text);
		add_entry(page, keys, binding->help);
	}
}

void help_write(struct page *page, enum view_id first, bool replaying)
{
	if (replaying)
		add_keys(page, "In a replay", ONLY_REPLAY, true);
	add_keys(page, ui_view(first)->name, IN_VIEW(first), replaying);
	add_keys(page, "Everywhere", IN_ALL_VIEWS, replaying);
	for (enum view_id id = 0; id < VIEWS; id++)
		if (id != first)
			add_keys(page, ui_view(id)->name, IN_VIEW(id), replaying);
	if (!replaying)
		add_keys(page, "In a replay", ONLY_REPLAY, false);
	add_heading(page, "Marks");
	for (size_t i = 0; i < ARRAY_LEN(legend); i++)
		add_entry(page, legend[i].mark, legend[i].meaning);
}

static void draw(struct ui *ui, void *state, const struct model *model, struct area area)
{
	struct page page = pager_page(area);

	(void)model;
	help_write(&page, ui->previous_view, ui_is_replay(ui));
	pager_draw(state, area, "Keys", &page);
	page_free(&page);
}

const struct view help_view = {
	.name = "Help",
	.state_size = sizeof(struct list),
	.list = ui_first_list,
	.draw = draw,
};
