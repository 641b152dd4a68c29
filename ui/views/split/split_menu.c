#include "ui/views/split/split_menu.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "ui/views/split/split_words.h"
#include "ui/widgets/table.h"

#define LOG2 ":log2"

enum {
	NAME,
	MEANING,
	TYPE,
	MORE,
	COLUMNS
};

static const struct column columns[COLUMNS] = {
	[NAME] = { "KEY", 12, 0, ORDER_NONE, true, 0 },
	[MEANING] = { "MEANING", 30, 0, ORDER_NONE, true, 50 },
	[TYPE] = { "TYPE", 22, 2, ORDER_NONE, true, 10 },
	[MORE] = { "ALSO", 13, 1, ORDER_NONE, true, 0 },
};

enum {
	FIRST_KEY = SPLITS_MAX, /* a row's key below this is a split's number */
	WIDE = 120,
	ROOMY_HEIGHT = 10,
	DETAIL_LINES = 3,
};

static bool has_base(const struct split_menu *menu)
{
	return menu->base.key_count || *menu->base.sum;
}

bool split_menu_lists(const struct split_menu *menu, const struct split *split)
{
	const struct split_scope *scope = &menu->scope;

	if (!*scope->name || has_base(menu))
		return !*scope->name;
	VEC_EACH(subject, split->subjects)
		if (scope->kind == SCOPE_EVENT
			    ? subject->event == scope->id + 1
			    : !subject->event &&
				      text_equal(split_text(split, subject->name),
						 scope->name + strlen(SCOPE_SYSCALL_PREFIX)))
			return true;
	return !split->subjects.len && text_equal(split->info.name, scope->name);
}

const struct split_key *split_menu_key(const struct split_menu *menu)
{
	const struct row *row = list_current(&menu->list);

	return row && row->key >= FIRST_KEY ? &menu->keys.at[row->key - FIRST_KEY] : NULL;
}

int split_menu_split(const struct split_menu *menu)
{
	const struct row *row = list_current(&menu->list);

	return row && row->key < FIRST_KEY ? (int)row->key : -1;
}

/* Returns key_count if it is not there. */
static size_t find_key(const struct split_info *info, const char *name, const char *suffix)
{
	size_t key = 0;

	while (key < info->key_count && !(text_starts_with(info->keys[key].name, name) &&
					  text_equal(info->keys[key].name + strlen(name), suffix)))
		key++;
	return key;
}

int split_menu_choose(const struct split_menu *menu, enum split_use use, struct split_info *chosen,
		      struct error *error)
{
	const struct split_key *key = split_menu_key(menu);
	const char *suffix = use == SPLIT_USE_HISTOGRAM ? LOG2 : "";
	const size_t at = find_key(&menu->base, key->name, suffix);

	*chosen = menu->base;
	TEXT_COPY(chosen->name, menu->scope.name);
	if (use != SPLIT_USE_VALUES && !key->is_quantity)
		return error_set(error, EINVAL, "%s is not a quantity, so it has no %s", key->name,
				 use == SPLIT_USE_SUM ? "sum" : "histogram");
	if (use == SPLIT_USE_SUM) {
		TEXT_COPY(chosen->sum, text_equal(chosen->sum, key->name) ? "" : key->name);
	} else if (at < chosen->key_count) {
		memmove(&chosen->keys[at], &chosen->keys[at + 1],
			(--chosen->key_count - at) * sizeof(*chosen->keys));
	} else if (at < SPLIT_KEYS_MAX) {
		TEXT_FORMAT(chosen->keys[at].name, "%s%s", key->name, suffix);
		chosen->key_count++;
	} else {
		return error_set(error, E2BIG,
				 "a split has at most %d keys; choose a marked one to take it out",
				 SPLIT_KEYS_MAX);
	}
	return chosen->key_count || *chosen->sum
		       ? 0
		       : error_set(error, EINVAL, "that would leave nothing to split by");
}

static void add_row(struct list *list, const struct area *area, uint64_t key, const char *name,
		    const char *meaning)
{
	struct column *column = &list->columns[NAME];
	const int most = area->width - columns[MEANING].width - 2;

	column->width = MAX(column->width, MIN(text_cells(area->theme, name) + 3, most));
	if (list_admits(list, name) || list_admits(list, meaning))
		list_add(list, (struct row){ .key = key, .label = name });
}

static struct split_phrase title_of(const struct split_menu *menu, const struct split *split)
{
	return split_words_title(&split->info, !text_equal(split->info.name, menu->scope.name));
}

static void fill(struct split_menu *menu, const struct model *model, const struct area *area)
{
	struct list *list = &menu->list;
	bool typed = false, quantities = false;

	table_define(list, columns, COLUMNS);
	list->rows.len = 0;
	for (size_t i = 0; i < model->splits.splits.len; i++)
		if (split_menu_lists(menu, &model->splits.splits.at[i]))
			add_row(list, area, i, title_of(menu, &model->splits.splits.at[i]).text,
				"");
	for (size_t i = 0; i < menu->keys.len; i++) {
		add_row(list, area, FIRST_KEY + i, menu->keys.at[i].name, menu->keys.at[i].meaning);
		typed |= menu->keys.at[i].is_field;
		quantities |= menu->keys.at[i].is_quantity;
	}
	if (!typed || area->width < WIDE)
		list->columns[TYPE].width = 0;
	if (!quantities)
		list->columns[MORE].width = 0;
	if (!menu->keys.len) {
		list->columns[NAME].title = "SPLIT";
		list->columns[MEANING].title = "COUNTED";
	}
}

static void draw_split(struct cells cells, const struct split_menu *menu, const struct model *model,
		       size_t number)
{
	const struct split *split = &model->splits.splits.at[number];
	const struct glyphs *glyphs = cells.line.theme->glyphs;
	const enum ink ink = split->ended ? INK_DIM : INK_GOOD;

	pen_format(&cells.at[NAME], ink, "%s %s", split->ended ? glyphs->closed : glyphs->open,
		   title_of(menu, split).text);
	pen_text(&cells.at[MEANING], ink, split_words_period(model, split, 0).text);
}

static void draw_key(struct cells cells, const struct split_info *base, const struct split_key *key)
{
	const bool used = find_key(base, key->name, "") < base->key_count ||
			  find_key(base, key->name, LOG2) < base->key_count ||
			  text_equal(base->sum, key->name);

	pen_format(&cells.at[NAME], INK_GOOD, "%s ", used ? cells.line.theme->glyphs->open : " ");
	pen_text(&cells.at[NAME], key->is_field ? INK_TRACEPOINT : INK_STRONG, key->name);
	pen_text(&cells.at[MEANING], INK_TEXT, key->meaning);
	if (!*key->meaning && !pen_room(&cells.at[TYPE]))
		pen_text(&cells.at[MEANING], INK_DIM, key->type);
	pen_text(&cells.at[TYPE], INK_DIM, key->type);
	pen_text(&cells.at[MORE], INK_DIM, key->is_quantity ? "S sum, L log2" : "");
}

/* The selected key in full, since its columns may have cut it. */
static void draw_detail(struct area area, const struct split_key *key)
{
	area_rule(&area, key->name, key->type);
	area = area_inset(area);
	area_prose(&area, INK_TEXT, key->meaning);
}

static void draw_rule(const struct split_menu *menu, struct area *area)
{
	struct split_phrase title = { "All splits" };

	if (has_base(menu))
		TEXT_FORMAT(title.text, "Add to %s", split_words_title(&menu->base, true).text);
	else if (*menu->scope.name)
		TEXT_FORMAT(title.text, menu->keys.len ? "Split %s by" : "Splits of %s",
			    menu->scope.name);
	area_rule(area, title.text, has_base(menu) ? "a marked key is taken out" : "");
}

void split_menu_draw(struct split_menu *menu, const struct model *model, struct area area)
{
	struct list *list = &menu->list;
	const struct area detail = area_take_bottom(
		&area, menu->keys.len && area.height >= ROOMY_HEIGHT ? DETAIL_LINES : 0);

	draw_rule(menu, &area);
	fill(menu, model, &area);
	table_settle(list, area);
	for (int line = 0; list_row(list, line); line++) {
		const uint64_t key = list_row(list, line)->key;

		if (key < FIRST_KEY)
			draw_split(table_cells(list, line), menu, model, key);
		else
			draw_key(table_cells(list, line), &menu->base,
				 &menu->keys.at[key - FIRST_KEY]);
	}
	/* A split that is started from here comes in above the selection. */
	list->chosen = list->rows.len;
	area = list->area;
	if (split_menu_key(menu))
		draw_detail(detail, split_menu_key(menu));
	else if (!list->rows.len)
		area_prose(&area, INK_DIM,
			   *list->filter ? " Nothing matches."
					 : " There was no split at this time.");
}

void split_menu_free(struct split_menu *menu)
{
	VEC_FREE(menu->list.rows);
	VEC_FREE(menu->keys);
}
