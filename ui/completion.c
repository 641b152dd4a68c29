#include "ui/completion.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/param.h>

#include "base/number.h"
#include "base/text.h"

enum {
	LINES_MOST = 10,
	NAME_WIDTH_LEAST = 20,
};

static size_t last_item(const char *typed)
{
	size_t start = strlen(typed);

	while (start && !strchr(",{", typed[start - 1]))
		start--;
	return start;
}

static bool is_spelt_by(const struct catalog_entry *entry, const char *item)
{
	if (text_is_glob(item))
		return fnmatch(item, entry->name, 0) == 0;
	return text_starts_with(entry->name, item) ||
	       (entry->alias && text_equal(entry->alias, item));
}

void completion_find(struct completion *completion, const struct catalog *catalog,
		     const char *typed)
{
	const char *item = typed + last_item(typed);
	event_match_list spelt = event_search(catalog, "");
	size_t kept = 0;

	VEC_EACH(match, spelt)
		if (is_spelt_by(match->entry, item))
			spelt.at[kept++] = *match;
	spelt.len = kept;
	VEC_FREE(completion->candidates);
	*completion = (struct completion){ spelt, .by_name = kept && !text_is_glob(item) };
	if (!kept) {
		VEC_FREE(spelt);
		completion->candidates = event_search(catalog, item);
	}
}

bool completion_extend(const struct completion *completion, char *typed, size_t size)
{
	const size_t start = last_item(typed);

	if (!completion->by_name || completion->chosen)
		return false;
	const char *first = completion->candidates.at->entry->name;
	size_t shared = strlen(first);

	VEC_EACH(candidate, completion->candidates)
		while (strncmp(candidate->entry->name, first, shared) != 0)
			shared--;
	if (shared <= strlen(typed + start))
		return false;
	text_format(typed + start, size - start, "%.*s", (int)shared, first);
	return true;
}

void completion_choose(struct completion *completion, int step, char *typed, size_t size)
{
	const size_t count = completion->candidates.len, start = last_item(typed);

	if (!count)
		return;
	if (step > 0)
		completion->chosen = completion->chosen % count + 1;
	else
		completion->chosen = completion->chosen > 1 ? completion->chosen - 1 : count;
	text_copy(typed + start, size - start,
		  completion->candidates.at[completion->chosen - 1].entry->name);
}

static void draw_candidate(struct pen pen, const struct catalog_entry *entry,
			   const struct model *model, int name_width)
{
	if (pen.selected)
		pen_fill(pen, INK_SELECTED, " ");
	pen_text(&pen, INK_WARNING, pen.selected ? ">" : " ");
	pen_format(&pen, entry->kind == EVENT_TRACEPOINT ? INK_TRACEPOINT : INK_SOFTWARE, "%-*s  ",
		   name_width, entry->name);
	if (!status_has_value(entry->status))
		pen_format(&pen, INK_WARNING, "%s: ", status_name(entry->status));
	else if (model_find(model, entry->name))
		pen_text(&pen, INK_GOOD, "counted: ");
	pen_text(&pen, INK_DIM, event_search_meaning(entry).text);
}

void completion_draw(const struct completion *completion, const struct model *model,
		     struct area *area)
{
	const event_match_list *candidates = &completion->candidates;
	const size_t lines = MIN(candidates->len, (size_t)MIN(LINES_MOST, area->height / 2 - 1));
	const size_t first = completion->chosen > lines ? completion->chosen - lines : 0;
	int name_width = NAME_WIDTH_LEAST;
	char title[64];

	if (area->height < 4 || !lines)
		return;
	struct area box = area_take_bottom(area, (int)lines + 1);

	TEXT_FORMAT(title, "%s event%s", number_grouped(candidates->len).text,
		    candidates->len == 1 ? "" : "s");
	area_rule(&box, title, "Tab completes, Up and Down choose");
	for (size_t i = first; i < first + lines; i++)
		name_width = MAX(name_width,
				 MIN((int)strlen(candidates->at[i].entry->name), box.width / 2));
	for (size_t i = first; i < first + lines; i++) {
		struct pen pen = area_take_line(&box);

		pen.selected = i + 1 == completion->chosen;
		draw_candidate(pen, candidates->at[i].entry, model, name_width);
	}
}
