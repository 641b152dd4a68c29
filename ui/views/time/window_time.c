#include "ui/views/time/window_time.h"

#include <sys/param.h>

#include "base/text.h"
#include "ui/keys.h"
#include "ui/siblings.h"
#include "ui/views/time/thread_time.h"
#include "ui/views/time/wait_detail.h"
#include "ui/widgets/amount.h"
#include "ui/widgets/split.h"
#include "ui/widgets/table.h"

enum {
	LASTED,
	START,
	THREAD,
	SPLIT,
	LARGEST,
	EVENTS /* the first of them */
};

static const struct column columns[EVENTS] = {
	[LASTED] = { "LASTED", SHORT_DURATION_WIDTH, 0, ORDER_NONE, false, 0 },
	[START] = { "START", 9, 2, ORDER_NONE, false, 0 },
	[THREAD] = { " THREAD", 16, 3, ORDER_NONE, true, 0 },
	[SPLIT] = { " " SPLIT_TITLE, SPLIT_WIDTH + 1, 4, ORDER_NONE, true, 0 },
	[LARGEST] = { " LARGEST PART", 43, 1, ORDER_NONE, true, 14 },
};

enum {
	FIGURE_WIDTH = 10,
	TITLE_MOST = 30,
	TABLE_HEAD = 2, /* a rule and the titles */
	TABLE_LEAST = TABLE_HEAD + 2,
	COUNTERS_WIDTH = 44,
	COUNTERS_BESIDE = 120, /* the width from which they stand beside the waits */
	SENTENCE_LINES_MOST = 3,
	COMPARISON_LINES = 8,
	COMPARISON_LEAST = 6,
};

#define KEY_OF_ALL UINT64_MAX

struct title {
	char text[WINDOW_NAME_SIZE + 96];
};

static bool has_time(const struct model *model, const struct time_account *account)
{
	uint64_t any = 0;

	for (enum time_part part = 0; part < TIME_PARTS; part++)
		any |= account->parts[part];
	return any && time_table_is_on(&model->time);
}

static bool has_counter(const struct model *model, const struct window_row *window, size_t id)
{
	return model_is_listed(&model->events.at[id]) && window_column(window, id);
}

/* Fills in the id of each event column. */
static void define_columns(struct list *list, const struct model *model,
			   const struct window_row *window, size_t *ids, const struct theme *theme)
{
	table_define(list, columns, EVENTS);
	list->columns[START].width = amount_moment_width(model) + 1;
	if (!window->per_thread && !(window->slowest.len && window->slowest.at->instance.tid))
		list->columns[THREAD].width = 0;
	if (!time_table_is_on(&model->time))
		list->columns[SPLIT].width = list->columns[LARGEST].width = 0;
	for (size_t id = 0; id < model->events.len && list->column_count < COLUMNS_MAX; id++) {
		const char *name = model->events.at[id].info.name;

		if (!has_counter(model, window, id))
			continue;
		ids[list->column_count] = id;
		list->columns[list->column_count++] = (struct column){
			.title = name,
			.width = MAX(FIGURE_WIDTH, MIN(text_cells(theme, name), TITLE_MOST)),
			.priority = siblings_repeats_another(model, &model->events.at[id]) ? 6 : 5,
		};
	}
}

static void fill(struct list *list, const struct model *model, const struct window_row *window,
		 bool with_all)
{
	list->rows.len = 0;
	VEC_EACH(slow, window->slowest)
		if (list_admits(list, slow->comm))
			list_add(list, (struct row){ .key = slow->instance.start_ns ^
							    (uint64_t)slow->instance.tid << 42,
						     .label = slow->comm,
						     .item = slow });
	if (with_all && has_time(model, &window->time))
		list_add(list, (struct row){ .key = KEY_OF_ALL });
}

static const char *why_not_split(const struct model *model, const struct slow_instance *slow)
{
	if (slow->instance.start_ns < model->time.since_ns)
		return "(it began before time was split)";
	return slow->described || model->ended ? "(its time was not split)"
					       : "(its time is still to come)";
}

/* `all` is the time of the instance's row. */
static void draw_instance(struct cells cells, const struct model *model,
			  const struct time_split *all, const struct slow_instance *slow)
{
	struct time_split split = time_split_of_instance(model, slow);
	struct slow_item largest = { 0 };

	draw_short_duration(cells.at[LASTED], window_length(&slow->instance));
	pen_right(&cells.at[START], INK_TEXT, amount_moment(model, slow->instance.start_ns).text);
	pen_right(&cells.at[THREAD], INK_DIM, number_plain((uint32_t)slow->instance.tid).text);
	cells.at[THREAD].end--;
	pen_format(&cells.at[THREAD], INK_TEXT, " %s", slow->comm);
	pen_take(&cells.at[SPLIT], 1);
	split_draw(cells.at[SPLIT], split.parts);
	if (split.lines.len)
		largest = (struct slow_item){ split.lines.at->part, split.lines.at,
					      .ns = split.lines.at->ns };
	for (enum time_part part = 0; part < TIME_PARTS; part++)
		if (split.parts[part] > largest.ns &&
		    (!split.lines.len || part == PART_RUNNING || part == PART_OTHER))
			largest = (struct slow_item){ part, .ns = split.parts[part] };
	if (largest.line)
		largest.branches = wait_branches_of_part(model, all, &split, largest.line);
	pen_take(&cells.at[LARGEST], 1);
	if (largest.ns)
		wait_table_draw_name(&cells.at[LARGEST], model, &largest,
				     wait_branches_main(&largest.branches, largest.line));
	else
		pen_text(&cells.at[LARGEST], INK_DIM, why_not_split(model, slow));
	VEC_FREE(largest.branches);
	time_split_free(&split);
}

static void draw_list(struct list *list, const struct model *model, const struct window_row *window,
		      struct area area)
{
	struct time_split all = time_split_of_row(model, window);
	size_t ids[COLUMNS_MAX] = { 0 };

	define_columns(list, model, window, ids, area.theme);
	table_settle(list, area);
	for (int line = 0; list_row(list, line); line++) {
		const struct slow_instance *slow = list_row(list, line)->item;
		struct cells cells = table_cells(list, line);

		if (!slow) {
			pen_text(&cells.line, INK_TEXT, " all instances together");
			continue;
		}
		draw_instance(cells, model, &all, slow);
		for (size_t i = EVENTS; i < list->column_count; i++)
			draw_short_value(cells.at[i], &model->events.at[ids[i]].info,
					 window_instance_value(window, &slow->instance, ids[i]));
	}
	time_split_free(&all);
}

static struct slow_sentence common_sentence(const struct model *model,
					    const struct window_row *window)
{
	return time_table_is_on(&model->time) ? slowest_in_common(model, window)
					      : (struct slow_sentence){ "" };
}

static int sentence_height(struct slow_sentence sentence, struct area area)
{
	return MIN(area_prose_height(area_inset(area), sentence.text), SENTENCE_LINES_MOST);
}

/* Takes at most `height` lines, for the list and the sentence on what the slowest share. */
static void draw_slowest(struct list *list, const struct model *model,
			 const struct window_row *window, struct area *area, int height)
{
	const struct slow_sentence sentence = common_sentence(model, window);
	const int prose = sentence_height(sentence, *area);
	struct area own =
		area_take_top(area, MIN((int)list->rows.len + TABLE_HEAD + prose, height));
	struct area below = area_inset(area_take_bottom(&own, MIN(prose, own.height - 3)));
	struct title title;

	TEXT_FORMAT(title.text, "Slowest in %s, of %s", window->name,
		    number_grouped(window->count).text);
	area_rule(&own, title.text, list->text ? "Enter opens them" : "");
	draw_list(list, model, window, own);
	area_prose(&below, INK_STRONG, sentence.text);
}

static size_t rows_in(struct area area)
{
	return (size_t)MAX(area.height - TABLE_HEAD, 2);
}

static struct title title_of_all(const struct window_row *window)
{
	struct title title;

	TEXT_FORMAT(title.text, "Time in %s", window->name);
	return title;
}

static const char *whose_time(const struct window_row *window, uint64_t wall_ns,
			      const struct time_split *split)
{
	if (time_split_missing_ns(window, wall_ns, split))
		return "without time suspended or gated out";
	return window_times_one_thread(window) ? "" : "summed over all threads";
}

/* Takes at most `height` lines, unless it has the focus. */
static void draw_all(struct wait_table *table, const struct model *model,
		     const struct window_row *window, struct area *area, int height, bool focused)
{
	struct time_split split = time_split_of_row(model, window);
	struct area own = *area;

	own.height = MIN(own.height, height);
	wait_table_begin(table, model, own.width);
	wait_table_add_split(table, 0, &split, focused ? SIZE_MAX : rows_in(own));
	own = area_take_top(area, focused ? area->height
					  : MIN((int)table->entries.len + TABLE_HEAD, height));
	if (!wait_table_draw_opened(table, own)) {
		area_rule(&own, title_of_all(window).text,
			  whose_time(window, window->wall_ns.total, &split));
		wait_table_draw(table, own, focused);
	}
	time_split_free(&split);
}

/* Returns how many there are. */
static int draw_counters(struct area area, const struct model *model,
			 const struct window_row *window, const struct slow_instance *slow)
{
	static const struct column counters[] = {
		{ "EVENT", 21, 0, ORDER_NONE, true, 22 },
		{ "THIS ONE", 9, 0, ORDER_NONE, false, 0 },
		{ "TYPICAL", 9, 0, ORDER_NONE, false, 0 },
	};
	struct list list = { 0 };
	struct cells cells;
	int count = 1;

	table_define(&list, counters, ARRAY_LEN(counters));
	table_settle(&list, area);
	area = list.area;
	cells = table_cells_on(&list, area_take_line(&area));
	pen_text(&cells.at[0], INK_TEXT, amount_wall_time.name);
	draw_short_duration(cells.at[1], window_length(&slow->instance));
	draw_percentile(cells.at[2], &amount_wall_time, &window->wall_ns, 50, STATUS_COUNTED);
	/* The second round has the siblings, which are the first to find no room. */
	for (size_t i = 0; i < 2 * model->events.len; i++) {
		const size_t id = i % model->events.len;
		const struct event_info *info = &model->events.at[id].info;
		const struct window_column *column = window_column(window, id);

		if (!has_counter(model, window, id) ||
		    siblings_repeats_another(model, &model->events.at[id]) != (i > id))
			continue;
		count++;
		cells = table_cells_on(&list, area_take_line(&area));
		pen_text(&cells.at[0], INK_TEXT, info->name);
		draw_short_value(cells.at[1], info,
				 window_instance_value(window, &slow->instance, id));
		draw_percentile(cells.at[2], info, &column->histogram, 50, column->status);
	}
	return count;
}

static struct title title_of_instance(const struct model *model, const struct slow_instance *slow)
{
	struct title title;

	TEXT_FORMAT(title.text, "%s at %s",
		    amount_short_duration(window_length(&slow->instance), 0).text,
		    amount_moment(model, slow->instance.start_ns).text);
	if (slow->instance.tid)
		TEXT_APPEND(title.text, ", in %s %d", *slow->comm ? slow->comm : "thread",
			    slow->instance.tid);
	return title;
}

/* Cuts the counters' place off the area: beside the waits, or below them. */
static struct area take_counters(struct area *area, int counters, int waits, bool focused)
{
	struct area right = *area;

	if (!waits)
		return area_take_top(area, area->height);
	if (area->width < COUNTERS_BESIDE)
		return area_take_bottom(
			area, MIN(counters + 1,
				  MAX(area->height - waits - 1 - (focused ? WAIT_DETAIL_LEAST : 0),
				      area->height * 2 / 5)));
	*area = area_take_left(&right, area->width - COUNTERS_WIDTH);
	return area_inset(right);
}

static void draw_comparison(struct wait_table *table, const struct model *model,
			    const struct window_row *window, const struct slow_instance *slow,
			    struct area area, bool focused)
{
	struct slow_comparison comparison = slowest_compare(model, window, slow);
	const int counters =
		draw_counters((struct area){ .theme = area.theme }, model, window, slow);
	const int width = area.width - (area.width < COUNTERS_BESIDE ? 0 : COUNTERS_WIDTH);

	wait_table_begin(table, model, width);
	wait_table_add_comparison(table, &comparison, SIZE_MAX);
	if (!wait_table_draw_opened(table, area)) {
		area_rule(&area, title_of_instance(model, slow).text,
			  comparison.items.len ? whose_time(window, window_length(&slow->instance),
							    &comparison.split)
					       : "");
		draw_counters(take_counters(&area, counters, (int)table->entries.len, focused),
			      model, window, slow);
		if (!focused) {
			wait_table_begin(table, model, width);
			wait_table_add_comparison(table, &comparison,
						  (size_t)MAX(area.height - 1, 2));
		}
		wait_table_draw(table, area, focused);
	}
	slowest_free(&comparison);
}

void window_time_reset(struct window_time *page)
{
	page->slowest = (struct list){ .rows = page->slowest.rows };
	page->waits.list = (struct list){ .rows = page->waits.list.rows };
	page->inside = page->waits.opened = false;
}

void window_time_draw_brief(struct window_time *page, const struct model *model,
			    const struct window_row *window, struct area area)
{
	struct list *list = &page->slowest;
	const int half = area.height / 2;

	list->text = true;
	fill(list, model, window, false);
	const int usual = MIN(half, 3 * TABLE_LEAST);
	const int spare = area.height - usual - (int)list->rows.len - TABLE_HEAD -
			  sentence_height(common_sentence(model, window), area);

	/* What is too little for the slowest one in detail goes to the waits. */
	if (has_time(model, &window->time))
		draw_all(&page->waits, model, window, &area,
			 !list->rows.len || half < TABLE_LEAST ? area.height
			 : spare < COMPARISON_LEAST            ? usual + MAX(spare, 0)
							       : usual,
			 false);
	if (!list->rows.len || area.height < TABLE_LEAST)
		return;
	draw_slowest(list, model, window, &area, area.height);
	if (area.height >= COMPARISON_LEAST)
		draw_comparison(&page->waits, model, window, window->slowest.at, area, false);
}

/* About what one instance needs. */
static int comparison_height(const struct model *model, struct area area)
{
	const bool stacked = time_table_is_on(&model->time) && area.width < COUNTERS_BESIDE;

	return stacked ? 2 * COMPARISON_LINES : COMPARISON_LINES;
}

void window_time_draw(struct window_time *page, const struct model *model,
		      const struct window_row *window, struct area area)
{
	struct list *list = &page->slowest;
	const uint64_t selected = list->selected;

	list->text = false;
	fill(list, model, window, true);
	thread_time_draw_note(&area, model, area.height / 12);
	if (page->inside)
		list_settle(list, list->area);
	/* A slower instance, or a seek, may have taken the opened one away. */
	if (!list_current(list) || list->selected != selected)
		page->inside = page->waits.opened = false;
	if (!page->inside)
		draw_slowest(
			list, model, window, &area,
			MAX(area.height * 9 / 20, area.height - comparison_height(model, area)));
	if (!list_current(list))
		area_prose(&area, INK_DIM, " No instance is listed.");
	else if (list_current(list)->item)
		draw_comparison(&page->waits, model, window, list_current(list)->item, area,
				page->inside);
	else
		draw_all(&page->waits, model, window, &area, area.height, page->inside);
}

struct list *window_time_list(struct window_time *page)
{
	return page->inside ? wait_table_list(&page->waits) : &page->slowest;
}

bool window_time_act(struct window_time *page, int action)
{
	struct list *list = window_time_list(page);

	if (action == ACTION_BACK && (*list->filter || *list->search)) {
		list->filter[0] = list->search[0] = '\0';
	} else if (page->inside && wait_table_act(&page->waits, action)) {
		return true;
	} else if (action == ACTION_BACK && page->inside) {
		page->inside = false;
	} else if (action == ACTION_ENTER) {
		page->inside = true;
		list_select(&page->slowest, page->slowest.selected);
	} else {
		return false;
	}
	return true;
}

void window_time_free(struct window_time *page)
{
	VEC_FREE(page->slowest.rows);
	wait_table_free(&page->waits);
}
