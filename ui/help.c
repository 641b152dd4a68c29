#include "ui/help.h"

#include "base/text.h"
#include "ui/ui.h"
#include "ui/widgets/pager.h"

const struct term help_gate_term = { "OPEN, CLOSED",
				     "the gate: events are counted only while it is open" };

struct term help_coverage_term(const char *words)
{
	static const struct term starts[] = {
		{ "since ", "this view's counting began then, when it was asked for" },
		{ "ignores the gate", "these figures also count while the gate is closed" },
		{ "ignores --in", "these figures also count outside the windows of --in" },
		{ "from /proc", "without BPF, a focus is read from /proc at each interval" },
		{ "misses brief", "/proc misses tasks that live between two intervals" },
		{ "totals miss", "the processes that exited first are no longer known" },
		{ "all its threads", "the whole process is counted, not only the threads of -t" },
		{ "on all CPUs", "the process is counted on every CPU, not only those of -C" },
		{ "has exited", "the process has ended, and these are its last figures" },
		{ "by thread name", "of all threads that share a name with one in focus" },
		{ "all windows", "this view cannot be narrowed to a window" },
		{ "all tasks", "this window is not kept by task, so it has them all" },
		{ "not narrowed", "this view has the whole run, whatever the focus" },
	};

	for (size_t i = 0; i < ARRAY_LEN(starts); i++)
		if (text_starts_with(words, starts[i].text))
			return (struct term){ words, starts[i].meaning };
	return (struct term){ words, NULL };
}

bool help_can_show(const struct page *page, const struct term *term)
{
	const char *at = term->text;

	while (*at && !(*at & 0x80))
		at++;
	return !*at || !page->ascii;
}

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

static void add_section(struct page *page, const char *heading, unsigned section,
			const struct term *terms)
{
	for (size_t i = 0; binding_at(i); i++) {
		const struct binding *binding = binding_at(i);
		char keys[48] = "";

		if (!belongs(binding, section))
			continue;
		if (heading)
			add_heading(page, heading);
		heading = NULL;
		for (size_t k = 0; k < ARRAY_LEN(binding->keys) && binding->keys[k]; k++)
			TEXT_APPEND(keys, "%s ", key_label(binding->keys[k]).text);
		add_entry(page, keys, binding->help);
	}
	if (heading && terms)
		add_heading(page, heading);
	for (; terms && terms->text; terms++)
		if (help_can_show(page, terms))
			add_entry(page, terms->text, terms->meaning);
}

void help_write(struct page *page)
{
	add_section(page, "Everywhere", IN_ALL_VIEWS, NULL);
	add_entry(page, help_gate_term.text, help_gate_term.meaning);
	for (enum view_id id = 0; id < VIEWS; id++)
		add_section(page, ui_view(id)->name, IN_VIEW(id), ui_view(id)->terms);
	add_section(page, "In a replay", ONLY_REPLAY, NULL);
}
