/* The Browse view: every event of the machine, by family, to be added or removed. */
#include <string.h>
#include <sys/param.h>

#include "base/ids.h"
#include "base/text.h"
#include "explain/event_search.h"
#include "explain/family.h"
#include "explain/hooks.h"
#include "ui/views/event/origin.h"
#include "ui/widgets/pager.h"
#include "ui/widgets/table.h"

enum {
	NAME,
	MEANING,
	COLUMNS
};

enum {
	OPEN_UP_TO = 8, /* a search opens the first family, and those with so few matches */
	WIDEST_NAME = 48,
};

static const struct column columns[COLUMNS] = {
	[NAME] = { "EVENT", 24, 0, ORDER_NONE, true, 0 },
	[MEANING] = { "MEANING", 20, 1, ORDER_NONE, true, 1000 },
};

struct browse {
	struct list list;
	const struct catalog *catalog;
	const struct hook_index *hooks; /* or NULL */
	event_match_list matches;
	char filtered[QUERY_SIZE]; /* what they match */
	id_set open;               /* families, by the position of their first entry */
	bool counted;              /* the selected entry is the model's event `id` */
	size_t id;
};

/* A key is twice the position of an entry; one less stands for the family that starts there. */
static uint64_t entry_key(size_t position)
{
	return 2 * (uint64_t)position + 2;
}

static bool is_family(uint64_t key)
{
	return key % 2;
}

static size_t position_in(uint64_t key)
{
	return (size_t)((key - 1) / 2);
}

/* The position after the last match of the family that starts at `first`. */
static size_t family_end(const event_match_list *matches, size_t first)
{
	size_t end = first;

	while (end < matches->len && matches->at[end].family == matches->at[first].family)
		end++;
	return end;
}

static uint64_t key_of(const struct browse *view, const struct event_match *match)
{
	return entry_key((size_t)(match->entry - view->catalog->entries.at));
}

static void search(struct browse *view)
{
	struct list *list = &view->list;
	const event_match_list *matches = &view->matches;

	VEC_FREE(view->matches);
	view->matches = event_search(view->catalog, list->filter);
	TEXT_COPY(view->filtered, list->filter);
	view->open.len = 0;
	list->top = list->cursor = 0;
	list->chosen = false;
	if (!*list->filter || !matches->len)
		return;
	for (size_t first = 0; first < matches->len; first = family_end(matches, first))
		if (!first || family_end(matches, first) - first <= OPEN_UP_TO)
			ids_add(&view->open, (int32_t)matches->at[first].family);
	list_select(list, key_of(view, matches->at));
}

static void prepare(struct ui *ui, void *state)
{
	struct browse *view = state;

	if (view->catalog && text_equal(view->filtered, view->list.filter))
		return;
	view->catalog = ui->host->catalog(ui->host->context);
	search(view);
}

static bool is_open(const struct browse *view, size_t family)
{
	return ids_contain(&view->open, (int32_t)family);
}

/* The rank of a family's row is the number of its matches. */
static void fill(struct browse *view)
{
	const event_match_list *matches = &view->matches;
	struct list *list = &view->list;

	list->rows.len = 0;
	for (size_t first = 0, end; first < matches->len; first = end) {
		const size_t family = matches->at[first].family;

		end = family_end(matches, first);
		list_add(list, (struct row){ .key = entry_key(family) - 1,
					     .label = matches->at[first].entry->family,
					     .rank = (double)(end - first) });
		for (size_t at = first; at < end && is_open(view, family); at++)
			list_add(list, (struct row){ .key = key_of(view, &matches->at[at]),
						     .label = matches->at[at].entry->name,
						     .child = true });
	}
}

/* Under its family, a tracepoint needs no system before its name. */
static const char *short_name(const struct catalog_entry *entry)
{
	return entry->name + (entry->kind == EVENT_TRACEPOINT ? strlen(entry->family) + 1 : 0);
}

/* Its meaning, or else where it fires. */
static struct meaning describe(const struct browse *view, const struct catalog_entry *entry)
{
	struct meaning meaning = event_search_meaning(entry);

	if (!*meaning.text)
		TEXT_COPY(meaning.text, hooks_phrase(view->hooks, entry->name, NULL).text);
	return meaning;
}

static void draw_row(struct cells cells, const struct browse *view, const struct model *model,
		     const struct row *row)
{
	const struct glyphs *glyphs = cells.line.theme->glyphs;
	const struct catalog_entry *entry = &view->catalog->entries.at[position_in(row->key)];
	const bool counted = model_find(model, entry->name) != NULL;
	struct pen name = cells.at[NAME], *meaning = &cells.at[MEANING];

	if (is_family(row->key)) {
		pen_right(&name, INK_DIM, number_grouped((uint64_t)row->rank).text);
		pen_format(&name, INK_HEADING, "%s %s",
			   is_open(view, position_in(row->key)) ? glyphs->unfolded : glyphs->folded,
			   entry->family);
		pen_text(meaning, INK_TEXT, family_meaning(entry));
		return;
	}
	/* A long name takes room from its meaning, which the pane below has in full. */
	name.end = cells.line.end;
	pen_text(&name, counted ? INK_OPEN : INK_DIM, counted ? "  [x] " : "  [ ] ");
	pen_text(&name, counted ? INK_STRONG : INK_TEXT, short_name(entry));
	pen_take(meaning, MAX(0, name.x + 1 - meaning->x));
	if (!status_has_value(entry->status))
		pen_format(meaning, INK_WARNING, "%s: ", status_name(entry->status));
	pen_text(meaning, INK_DIM, describe(view, entry).text);
}

static void draw_selection(struct ui *ui, struct browse *view, const struct model *model,
			   struct area area)
{
	const struct catalog_entry *entry =
		&view->catalog->entries.at[position_in(view->list.selected)];
	const struct model_event *event = model_find(model, entry->name);
	struct page page = pager_page(area);
	struct explain_subject subject;

	view->counted = event != NULL;
	if (event) {
		view->id = (size_t)(event - model->events.at);
		ui->topic = event->info;
	} else {
		ui->topic = (struct event_info){ .kind = (uint8_t)entry->kind };
		TEXT_COPY(ui->topic.name, entry->name);
		TEXT_COPY(ui->topic.canonical, entry->name);
	}
	area_rule(&area, entry->name, event ? "Enter removes it" : "Enter adds it");
	area = area_inset(area);
	subject = ui_subject(ui, &ui->topic);
	explain_origin(&page, &subject);
	pager_excerpt(&area, &page);
	if (explain_origin_is_drawn(&subject) && area.height)
		area_prose(&area, INK_DIM, hooks_label_drawing(subject.hooks, entry->name).text);
	page_free(&page);
}

/* Its first few events give an idea of it. */
static void draw_family(const struct browse *view, struct area area)
{
	const struct row *row = list_current(&view->list);
	char remark[64];

	TEXT_FORMAT(remark, "%s events on this machine",
		    number_grouped(view->catalog->entries.len).text);
	area_rule(&area, row ? row->label : "No event matches", remark);
	area = area_inset(area);
	struct pen hint = area_line(area_take_bottom(&area, 1), 0);

	pen_text(&hint, INK_DIM,
		 "/ searches names and meanings: try disk, packet, lock or memory.");
	VEC_EACH(match, view->matches) {
		if (!row || match->family != position_in(row->key) || !area.height)
			continue;
		struct pen line = area_take_line(&area);
		const struct meaning meaning = describe(view, match->entry);

		pen_format(&line, INK_CODE, "%-24s ", short_name(match->entry));
		pen_text(&line, INK_TEXT, meaning.text);
	}
}

static void draw(struct ui *ui, void *state, const struct model *model, struct area area)
{
	struct browse *view = state;
	const struct error *missing = &view->catalog->tracepoints;
	struct list *list = &view->list;
	struct area pane;
	char text[sizeof(*missing) + 32];

	ui->hooks_wanted = true;
	view->hooks = ui->hooks;
	fill(view);
	pane = area_take_bottom(&area, area.height > 2 * ORIGIN_LINES ? ORIGIN_LINES : 0);
	if (*missing->cause) {
		TEXT_FORMAT(text, "No tracepoints: %s; %s", missing->cause, missing->remedy);
		const int needed = area_prose_height(area_inset(area), text);
		struct area lines =
			area_inset(area_take_bottom(&area, MIN(needed, area.height / 3)));

		area_prose(&lines, INK_WARNING, text);
	}
	if (*view->catalog->vendor.cause) {
		struct pen line = area_line(area_inset(area_take_bottom(&area, 1)), 0);

		pen_format(&line, INK_DIM, "No vendor events: %s", view->catalog->vendor.cause);
	}
	table_define(list, columns, COLUMNS);
	list->columns[NAME].width = MAX(columns[NAME].width, MIN(area.width * 3 / 10, WIDEST_NAME));
	table_settle(list, area);
	for (int line = 0; list_row(list, line); line++)
		draw_row(table_cells(list, line), view, model, list_row(list, line));
	if (list_current(list) && !is_family(list->selected)) {
		draw_selection(ui, view, model, pane);
		return;
	}
	draw_family(view, pane);
}

/* Folding from inside a family moves the selection to the family. */
static void set_open(struct browse *view, bool open)
{
	const struct row *row = list_current(&view->list);

	while (!is_family(row->key))
		row--;
	(open ? ids_add : ids_remove)(&view->open, (int32_t)position_in(row->key));
	if (!open)
		list_select(&view->list, row->key);
}

static bool act(struct ui *ui, void *state, int action)
{
	struct browse *view = state;
	const uint64_t key = view->list.selected;

	if (!list_current(&view->list))
		return false;
	if (action == ACTION_LEFT || action == ACTION_RIGHT)
		set_open(view, action == ACTION_RIGHT);
	else if (action != ACTION_ENTER)
		return false;
	else if (is_family(key))
		set_open(view, !is_open(view, position_in(key)));
	else if (view->counted)
		ui_remove_event(ui, view->id, ui->topic.name);
	else
		ui_add_event(ui, ui->topic.name);
	return true;
}

static void release(void *state)
{
	struct browse *view = state;

	VEC_FREE(view->open);
	VEC_FREE(view->matches);
}

static const struct term terms[] = {
	{ "[x]", "the event is being counted" },
	{ "sched 28", "a family, and how many events it has, or how many match" },
	{ "denied", "this user may not count it; Enter says what would permit it" },
	{ "unsupported", "this machine cannot count it" },
	{ 0 },
};

const struct view browse_view = {
	.name = "Browse",
	.state_size = sizeof(struct browse),
	.list = ui_first_list,
	.draw = draw,
	.prepare = prepare,
	.act = act,
	.terms = terms,
	.release = release,
};
