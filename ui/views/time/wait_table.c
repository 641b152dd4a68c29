#include "ui/views/time/wait_table.h"

#include <sys/param.h>

#include "base/text.h"
#include "model/time/wait_text.h"
#include "ui/keys.h"
#include "ui/views/time/wait_detail.h"
#include "ui/widgets/amount.h"
#include "ui/widgets/split.h"
#include "ui/widgets/table.h"

enum {
	NAME,
	TIME,
	TYPICAL,
	SHARE,
	COUNT,
	LONGEST,
	BAR,
	WAKER,
	COLUMNS
};

static const struct column columns[COLUMNS] = {
	[NAME] = { "SPENT", 42, 0, ORDER_NONE, true, 12 },
	[TIME] = { "TIME", 9, 0, ORDER_NONE, false, 0 },
	[TYPICAL] = { "TYPICAL", 9, 0, ORDER_NONE, false, 0 },
	[SHARE] = { "SHARE", 6, 3, ORDER_NONE, false, 0 },
	[COUNT] = { "WAITS", 7, 2, ORDER_NONE, false, 0 },
	[LONGEST] = { "LONGEST", 9, 1, ORDER_NONE, false, 0 },
	[BAR] = { "", 20, 5, ORDER_NONE, true, 0 },
	[WAKER] = { " ENDED", 38, 4, ORDER_NONE, true, 60 },
};

enum {
	WAKER_COLUMN_LEAST = 117, /* the width of a table that has all columns up to that one */
	CAUSE_CELLS = 9,
	INDENT_CELLS = 2,
	OWNER_BAR_CELLS = 16, /* beside its name, in a narrow table */
	OWNER_SPLIT_MOST = 84,
	SLIGHT_PARTS = 100, /* see is_slight() */
	ROOMY_HEIGHT = 12,
	/* A row's key has its owner, then a number for its item, then its kind. */
	OWNER_SHIFT = 44,
	ITEM_SHIFT = 3,
};

void wait_table_begin(struct wait_table *table, const struct model *model, int width)
{
	table->model = model;
	table->narrow = width < WAKER_COLUMN_LEAST;
	table->has_owners = table->has_typical = false;
	table->entries.len = table->list.rows.len = 0;
}

/* It mixes what makes a line of a split differ from the others. */
static uint64_t item_number(const struct slow_item *item)
{
	const struct wait *line = item->line;
	uint64_t number = 0;

	if (!line)
		return item->part;
	if (line->part == PART_BLOCKED) {
		number = line->site ? line->site->place + 1 : 0;
	} else {
		for (const char *at = line->culprit; *at; at++)
			number = number * 131 + (unsigned char)*at;
		number = number * CULPRIT_KINDS + line->culprit_kind;
	}
	number = number << 9 | (uint64_t)line->cause << 1 | line->unexplained;
	return (number + 1) * TIME_PARTS + item->part;
}

static uint64_t key_of(const struct wait_entry *entry)
{
	uint64_t low = item_number(&entry->item);

	for (size_t i = 0; i < entry->branch.fork_count; i++)
		low = low * 1000003 + entry->branch.forks[i];
	low = low << ITEM_SHIFT | entry->kind;
	return (uint64_t)entry->owner << OWNER_SHIFT | (low & ((1ULL << OWNER_SHIFT) - 1));
}

static void add(struct wait_table *table, struct wait_entry entry, const char *label)
{
	list_add(&table->list, (struct row){ .key = key_of(&entry), .label = label });
	entry.item.branches = (branch_list){ 0 };
	*VEC_PUSH(table->entries) = entry;
}

void wait_table_add_owner(struct wait_table *table, struct wait_entry owner)
{
	table->has_owners = true;
	add(table, owner, owner.name);
}

static bool has_waker_row(const struct wait_table *table, const struct wait *line)
{
	return table->narrow && line && line->part == PART_BLOCKED &&
	       line->culprit_kind == CULPRIT_TASK;
}

/* The wait whose figures and waker the entry shows. NULL for a whole part. */
static const struct wait *wait_of(const struct wait_entry *entry)
{
	return entry->branch.line.ns ? &entry->branch.line : entry->item.line;
}

/* NULL unless the entry stands for only some of its line's stacks, which can be told. */
static const struct wait_branch *branch_of(const struct wait_entry *entry)
{
	return entry->branch.fork_count ? &entry->branch : NULL;
}

/*
 * Adds what stands below an item, in at most `rows` rows. Its branches say more than its waker, so
 * they come first; theirs follow if there is room for all. Returns how many rows it took.
 */
static size_t add_details(struct wait_table *table, struct wait_entry entry, size_t rows)
{
	const branch_list branches = entry.item.branches;
	const size_t start = table->entries.len;
	size_t wakers = 0;

	VEC_EACH(branch, branches)
		wakers += branch->fork_count && has_waker_row(table, &branch->line);
	if (!branches.len || branches.len > rows) {
		entry.kind = ENTRY_WAKER;
		if (rows && has_waker_row(table, entry.item.line))
			add(table, entry, NULL);
		return table->entries.len - start;
	}
	VEC_EACH(branch, branches) {
		entry.branch = *branch;
		entry.kind = ENTRY_BRANCH;
		add(table, entry, NULL);
		entry.kind = ENTRY_WAKER;
		if (branches.len + wakers <= rows && branch->fork_count &&
		    has_waker_row(table, &branch->line))
			add(table, entry, NULL);
	}
	return table->entries.len - start;
}

struct item_label {
	char text[4 * sizeof(struct site_text)];
};

/* What a filter or a search is matched against. */
static struct item_label label_of(const struct model *model, const struct slow_item *item)
{
	const struct wait *line = item->line;
	struct item_label label;

	if (line)
		TEXT_FORMAT(label.text, "%s %s %s", wait_text_cause(model, line),
			    wait_text_place(line).text, wait_text_waker(line).text);
	else
		TEXT_COPY(label.text, time_part_name(item->part));
	VEC_EACH(branch, item->branches)
		TEXT_APPEND(label.text, " %s", wait_branches_text(model, branch).text);
	return label;
}

/* On a busy machine, a thread waits a little behind each of dozens of others. */
static bool is_slight(const struct slow_item *item, const struct time_split *split)
{
	return split->lines.len && (item->part == PART_RUNNABLE || item->part == PART_OTHER) &&
	       item->ns < split->total_ns / SLIGHT_PARTS;
}

/* A filter or a search must reach every item, so with one, none is folded into the rest. */
static void add_items(struct wait_table *table, struct wait_entry entry,
		      const struct slow_item *items, size_t count, size_t rows)
{
	const struct list *list = &table->list;
	const struct wait_entry *last =
		table->has_owners ? &table->entries.at[list->rows.len - 1] : NULL;
	const bool admits_all = last && last->kind == ENTRY_OWNER && list_admits(list, last->name);
	struct wait_entry rest = { ENTRY_REST, entry.owner, .split = entry.split };
	const bool all = rows == SIZE_MAX || *list->filter || *list->search;
	bool full = false;

	if (all)
		rows = SIZE_MAX;
	for (size_t i = 0; i < count; i++) {
		const size_t for_rest = i + 1 < count || rest.number;

		/* The largest is listed even if its waker cannot be. */
		full |= i && 1 + has_waker_row(table, items[i].line) + for_rest > rows;
		if (!all && (full || is_slight(&items[i], entry.split))) {
			rest.number++;
			rest.item.ns += items[i].ns;
			continue;
		}
		const struct item_label label = label_of(table->model, &items[i]);

		if (!admits_all && !list_admits(list, label.text))
			continue;
		rows -= MIN(rows, 1);
		entry.item = items[i];
		entry.kind = ENTRY_ITEM;
		add(table, entry, label.text);
		rows -= add_details(table, entry, rows - MIN(rows, for_rest));
	}
	if (rest.number)
		add(table, rest, NULL);
}

static int compare_items(const void *first, const void *second)
{
	const struct slow_item *a = first, *b = second;

	if (a->ns != b->ns)
		return a->ns < b->ns ? 1 : -1;
	return (item_number(a) > item_number(b)) - (item_number(a) < item_number(b));
}

void wait_table_add_split(struct wait_table *table, uint32_t owner, const struct time_split *split,
			  size_t rows)
{
	VEC(struct slow_item) items = { 0 };

	for (enum time_part part = 0; part < TIME_PARTS; part++)
		if (split->parts[part] &&
		    (!split->lines.len || part == PART_RUNNING || part == PART_OTHER))
			*VEC_PUSH(items) = (struct slow_item){ part, .ns = split->parts[part] };
	VEC_EACH(line, split->lines)
		*VEC_PUSH(items) = (struct slow_item){ line->part, line, .ns = line->ns };
	VEC_EACH(item, items)
		if (item->line && wait_branches_are_worth_room(split, item->line))
			item->branches = wait_branches_of(table->model, split, item->line);
	VEC_SORT(items, compare_items);
	add_items(table, (struct wait_entry){ .owner = owner, .split = split }, items.at, items.len,
		  rows);
	VEC_EACH(item, items)
		VEC_FREE(item->branches);
	VEC_FREE(items);
}

void wait_table_add_comparison(struct wait_table *table, const struct slow_comparison *comparison,
			       size_t rows)
{
	table->has_typical = true;
	add_items(table, (struct wait_entry){ .split = &comparison->split }, comparison->items.at,
		  comparison->items.len, rows);
}

void wait_table_draw_name(struct pen *pen, const struct model *model, const struct slow_item *item,
			  const struct wait_branch *branch)
{
	static const char *const meanings[TIME_PARTS] = {
		[PART_RUNNING] = "on a CPU",
		[PART_RUNNABLE] = "could run, and had no CPU",
		[PART_BLOCKED] = "waited for something",
		[PART_OTHER] = "such as time that a host took",
	};
	const struct wait *line = item->line;

	split_mark(pen, item->part);
	pen_format(pen, split_ink(item->part), "%-*s ", CAUSE_CELLS,
		   line ? wait_text_cause(model, line) : time_part_name(item->part));
	if (branch)
		pen_format(pen, INK_CODE, "%s %s", line->site->info.function,
			   wait_branches_text(model, branch).text);
	else if (line)
		pen_text(pen, line->part == PART_BLOCKED && line->site ? INK_CODE : INK_TEXT,
			 wait_text_place(line).text);
	else
		pen_text(pen, INK_DIM,
			 item->part == PART_OTHER && model->time.parts_only
				 ? "not known, or in a marker"
				 : meanings[item->part]);
}

static void draw_owner(struct cells cells, const struct wait_entry *entry)
{
	const struct glyphs *glyphs = cells.line.theme->glyphs;
	struct pen rest = cells.line;

	pen_format(&cells.at[NAME], INK_DIM, "%s ",
		   entry->open ? glyphs->unfolded : glyphs->folded);
	pen_text(&cells.at[NAME], INK_STRONG, entry->name);
	if (entry->number > 1)
		pen_format(&cells.at[NAME], INK_DIM, " x%s", number_grouped(entry->number).text);
	draw_short_duration(cells.at[TIME], entry->split->total_ns);
	pen_take(&rest, cells.at[TIME].end + 2 - rest.x);
	if (pen_room(&rest) >= SPLIT_NAMED_WIDTH) {
		split_draw(pen_take(&rest, OWNER_SPLIT_MOST), entry->split->parts);
		return;
	}
	split_draw_shares(rest, entry->split->parts);
	pen_take(&cells.at[NAME], MAX(1, pen_room(&cells.at[NAME]) - OWNER_BAR_CELLS));
	if (pen_room(&cells.at[NAME]) == OWNER_BAR_CELLS)
		split_bar(cells.at[NAME], entry->split->parts);
}

static void draw_typical(struct pen pen, const struct slow_item *item)
{
	if (!item->has_typical)
		pen_right(&pen, INK_DIM, "-");
	else
		draw_by_unit(pen, item->typical_ns ? INK_TEXT : INK_DIM,
			     amount_short_duration(item->typical_ns, item->typical_step).text);
}

static void draw_entry(struct cells cells, const struct wait_table *table,
		       const struct wait_entry *entry)
{
	const struct slow_item *item = &entry->item;
	const struct wait *line = wait_of(entry);
	const uint64_t ns = line ? line->ns : item->ns;
	const int indent =
		(table->has_owners ? INDENT_CELLS : 0) + (entry->branch.line.ns ? INDENT_CELLS : 0);

	if (entry->kind == ENTRY_WAKER) {
		pen_take(&cells.line, indent + INDENT_CELLS);
		pen_text(&cells.line, INK_DIM, cells.line.theme->glyphs->last_branch);
		pen_text(&cells.line, INK_TEXT, wait_text_waker(line).text);
		return;
	}
	pen_take(&cells.at[NAME], indent);
	draw_short_duration(cells.at[TIME], ns);
	pen_right(&cells.at[SHARE], INK_TEXT, number_share(ns, entry->split->total_ns).text);
	if (entry->kind == ENTRY_REST) {
		pen_format(&cells.at[NAME], INK_DIM, "  %s more",
			   number_grouped(entry->number).text);
		return;
	}
	if (entry->kind == ENTRY_BRANCH) {
		pen_text(&cells.at[NAME], branch_of(entry) ? INK_CODE : INK_DIM,
			 wait_branches_text(table->model, &entry->branch).text);
	} else {
		wait_table_draw_name(&cells.at[NAME], table->model, item, NULL);
		draw_typical(cells.at[TYPICAL], item);
		split_part_bar(cells.at[BAR], item->part, ns, entry->split->total_ns);
	}
	if (!line || line->unexplained)
		return;
	draw_count(cells.at[COUNT], line->count);
	if (line->longest_ns)
		draw_short_duration(cells.at[LONGEST], line->longest_ns);
	pen_format(&cells.at[WAKER], line->culprit_kind == CULPRIT_TASK ? INK_TEXT : INK_DIM, " %s",
		   wait_text_waker(line).text);
}

static void define_columns(struct wait_table *table)
{
	struct column *at = table->list.columns;

	table_define(&table->list, columns, COLUMNS);
	if (table->has_owners)
		at[NAME].title = "THREADS, AND THEIR TIME";
	if (table->has_typical)
		at[TIME].title = "THIS ONE";
	at[table->has_typical ? LONGEST : TYPICAL].width = 0;
	if (table->narrow || table->model->time.parts_only)
		at[WAKER].width = 0;
	if (!table->model->time.parts_only)
		return;
	at[BAR].width = at[COUNT].width + at[LONGEST].width;
	at[COUNT].width = at[LONGEST].width = 0;
}

/* The pane takes what the rows leave, and its size does not depend on the selection. */
static int detail_height(const struct wait_table *table, struct area area)
{
	const int spare = area.height - 1 - (int)MIN(table->entries.len, (size_t)area.height);

	if (table->model->time.parts_only ||
	    (area.height < ROOMY_HEIGHT && spare < WAIT_DETAIL_LEAST))
		return 0;
	return MAX(spare - 1, area.height < 2 * ROOMY_HEIGHT ? WAIT_DETAIL_LEAST : area.height / 3);
}

void wait_table_draw(struct wait_table *table, struct area area, bool focused)
{
	struct list *list = &table->list;
	struct area detail = area_take_bottom(&area, focused ? detail_height(table, area) : 0);
	const struct wait_entry *current;

	list->text = !focused;
	if (!focused)
		list->cursor = list->chosen = 0;
	define_columns(table);
	table_settle(list, area);
	for (int line = 0; list_row(list, line); line++) {
		const struct wait_entry *entry = &table->entries.at[list->top + (size_t)line];

		if (entry->kind == ENTRY_OWNER)
			draw_owner(table_cells(list, line), entry);
		else
			draw_entry(table_cells(list, line), table, entry);
	}
	current = wait_table_current(table);
	if (!detail.height || !current || !current->split->lines.len)
		return;
	/* Unless a wait is selected, the pane has the largest. */
	wait_detail_draw_pane(detail, table->model, current->split,
			      current->item.line ? current->item.line : current->split->lines.at,
			      branch_of(current));
}

bool wait_table_draw_opened(struct wait_table *table, struct area area)
{
	for (size_t i = 0; table->opened && i < table->entries.len; i++) {
		const struct wait_entry *entry = &table->entries.at[i];

		if (table->list.rows.at[i].key == table->list.selected && entry->item.line) {
			wait_detail_draw_page(&table->page, area, table->model, entry->split,
					      entry->item.line, branch_of(entry));
			return true;
		}
	}
	return table->opened = false;
}

const struct wait_entry *wait_table_current(const struct wait_table *table)
{
	return list_current(&table->list) ? &table->entries.at[table->list.cursor] : NULL;
}

void wait_table_select_owner(struct wait_table *table, uint32_t owner)
{
	list_select(&table->list, key_of(&(struct wait_entry){ ENTRY_OWNER, .owner = owner }));
}

struct list *wait_table_list(struct wait_table *table)
{
	return table->opened ? &table->page : &table->list;
}

bool wait_table_act(struct wait_table *table, int action)
{
	const struct wait_entry *entry = wait_table_current(table);

	if (table->opened && (action == ACTION_ENTER || action == ACTION_BACK)) {
		table->opened = false;
		return true;
	}
	if (table->opened || action != ACTION_ENTER || !entry || !entry->item.line)
		return false;
	table->opened = true;
	table->page.cursor = table->page.top = 0;
	table->page.chosen = false;
	table->page.shift = 0;
	list_select(&table->list, table->list.selected);
	return true;
}

void wait_table_free(struct wait_table *table)
{
	VEC_FREE(table->list.rows);
	VEC_FREE(table->page.rows);
	VEC_FREE(table->entries);
}
