/* The Browse view: every event of the machine, by family, to be added or removed. */
#include <sys/param.h>

#include "base/ids.h"
#include "base/text.h"
#include "ui/views/origin.h"
#include "ui/widgets/pager.h"
#include "ui/widgets/table.h"

enum {
	NAME,
	KIND,
	MEANING,
	COLUMNS
};

static const struct column columns[COLUMNS] = {
	[NAME] = { "EVENT", 36, 0, ORDER_NONE, true, 0 },
	[KIND] = { "KIND", 4, 2, ORDER_NONE, true, 0 },
	[MEANING] = { "MEANING", 20, 1, ORDER_NONE, true, 1000 },
};

struct browse {
	struct list list;
	const struct catalog *catalog;
	id_set open;               /* families, by the position of their first entry */
	char filtered[QUERY_SIZE]; /* the filter at the last draw */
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

static void prepare(struct ui *ui, void *state)
{
	struct browse *view = state;

	if (view->catalog)
		return;
	view->catalog = ui->host->catalog(ui->host->context);
	ids_add(&view->open, 0);
}

static bool is_admitted(const struct list *list, const struct catalog_entry *entry)
{
	return list_admits(list, entry->name) || list_admits(list, entry->family) ||
	       list_admits(list, entry->meaning) ||
	       (entry->alias && list_admits(list, entry->alias));
}

static bool is_open(const struct browse *view, size_t first)
{
	return *view->list.filter || ids_contain(&view->open, (int32_t)first);
}

/* Returns the position after the family. Its row's rank is the number of entries that match. */
static size_t add_family(struct browse *view, size_t first)
{
	const struct catalog_entry *entries = view->catalog->entries.at;
	struct list *list = &view->list;
	const size_t head = list->rows.len;
	size_t at = first, matches = 0;

	list_add(list, (struct row){ .key = entry_key(first) - 1, .label = entries[first].family });
	for (; at < view->catalog->entries.len &&
	       text_equal(entries[at].family, entries[first].family);
	     at++) {
		if (!is_admitted(list, &entries[at]))
			continue;
		matches++;
		if (is_open(view, first))
			list_add(list, (struct row){ .key = entry_key(at),
						     .label = entries[at].name,
						     .child = true });
	}
	list->rows.at[head].rank = (double)matches;
	list->rows.at[list->rows.len - 1].last_child = true;
	if (!matches)
		list->rows.len = head;
	return at;
}

static void fill(struct browse *view)
{
	struct list *list = &view->list;

	list->rows.len = 0;
	for (size_t at = 0; at < view->catalog->entries.len;)
		at = add_family(view, at);
	/* A new search goes to its first event, or better to the one that it spells out. */
	if (*list->filter && !text_equal(view->filtered, list->filter) && list->rows.len > 1) {
		list_select(list, list->rows.at[1].key);
		VEC_EACH(row, list->rows)
			if (row->child && text_equal(row->label, list->filter))
				list_select(list, row->key);
	}
	TEXT_COPY(view->filtered, list->filter);
}

static void draw_row(struct cells cells, const struct browse *view, const struct model *model,
		     const struct row *row)
{
	const struct glyphs *glyphs = cells.line.theme->glyphs;
	const struct catalog_entry *entry = &view->catalog->entries.at[position_in(row->key)];
	const bool counted = model_find(model, entry->name) != NULL;

	if (is_family(row->key)) {
		pen_format(&cells.line, INK_HEADING, "%s %s",
			   is_open(view, position_in(row->key)) ? glyphs->unfolded : glyphs->folded,
			   entry->family);
		pen_format(&cells.line, INK_DIM, "  %.0f", row->rank);
		return;
	}
	pen_text(&cells.at[NAME], counted ? INK_OPEN : INK_DIM, counted ? "  [x] " : "  [ ] ");
	pen_text(&cells.at[NAME], counted ? INK_STRONG : INK_TEXT, entry->name);
	pen_text(&cells.at[KIND], INK_DIM, event_kind_tag(entry->kind));
	if (!status_has_value(entry->status))
		pen_format(&cells.at[MEANING], INK_WARNING, "%s: ", status_name(entry->status));
	pen_text(&cells.at[MEANING], INK_DIM,
		 *entry->meaning ? entry->meaning : explain_meaning(entry).text);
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
	page_free(&page);
}

static void draw(struct ui *ui, void *state, const struct model *model, struct area area)
{
	struct browse *view = state;
	const struct error *missing = &view->catalog->tracepoints;
	struct list *list = &view->list;
	struct area pane =
		area_take_bottom(&area, area.height > 2 * ORIGIN_LINES ? ORIGIN_LINES : 0);
	char text[sizeof(*missing) + 32];

	if (*missing->cause) {
		struct area lines = area_inset(area_take_bottom(&area, MIN(2, area.height / 4)));

		TEXT_FORMAT(text, "No tracepoints: %s; %s", missing->cause, missing->remedy);
		area_prose(&lines, INK_WARNING, text);
	}
	fill(view);
	table_define(list, columns, COLUMNS);
	list->columns[NAME].width = MAX(columns[NAME].width, area.width / 3);
	table_settle(list, area);
	for (int line = 0; list_row(list, line); line++)
		draw_row(table_cells(list, line), view, model, list_row(list, line));
	if (list_current(list) && !is_family(list->selected)) {
		draw_selection(ui, view, model, pane);
		return;
	}
	TEXT_FORMAT(text, "%zu events on this machine", view->catalog->entries.len);
	area_rule(&pane, text, "");
	area_prose(&pane, INK_DIM,
		   list_current(list) ? " Enter opens a family, and / searches all of them."
				      : " None of them matches.");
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
	VEC_FREE(((struct browse *)state)->open);
}

const struct view browse_view = {
	.name = "Browse",
	.state_size = sizeof(struct browse),
	.list = ui_first_list,
	.draw = draw,
	.prepare = prepare,
	.act = act,
	.release = release,
};
