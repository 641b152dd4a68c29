#include "ui/views/time/thread_time.h"

#include <sys/param.h>

#include "base/text.h"
#include "ui/keys.h"
#include "ui/widgets/amount.h"
#include "ui/widgets/split.h"

enum shown {
	SHOWN_BY_DEFAULT,
	SHOWN_FOLDED,
	SHOWN_LARGEST,
	SHOWN_ALL,
};

enum {
	OPEN_GROUPS_MOST = 8, /* with more, all start folded */
	GROUP_ROWS_LEAST = 5,
	GROUP_ROWS_MOST = 12,
};

struct group_split {
	uint32_t group;
	const char *name;
	uint64_t threads;
	uint64_t rank;
	struct time_split split;
};

typedef VEC(struct group_split) group_splits;

static int compare_groups(const void *first, const void *second)
{
	const struct group_split *a = first, *b = second;

	if (a->rank != b->rank)
		return a->rank < b->rank ? 1 : -1;
	return (a->group > b->group) - (a->group < b->group);
}

/* Most of a machine's threads sleep all the time, so there the busiest come first, and evtop last.
 */
static group_splits split_groups(const struct model *model, const struct model *baseline)
{
	struct intern names = focus_thread_names(model);
	group_splits splits = { 0 };

	for (uint32_t i = 0; i < model->time.groups.len; i++) {
		const struct time_group *group = &model->time.groups.at[i];

		if (!focus_admits_name(model, &names, group->name))
			continue;
		struct time_split split = time_split_of_group(model, baseline, group);
		const uint64_t idle_ns =
			model->run.kind <= TARGET_THREADS ? 0 : split.parts[PART_BLOCKED];

		const bool is_own =
			model->run.kind > TARGET_THREADS && text_starts_with(group->name, "evtop");

		if (split.total_ns)
			*VEC_PUSH(splits) =
				(struct group_split){ i, group->name, group->threads,
						      is_own ? 0 : split.total_ns - idle_ns,
						      split };
		else
			time_split_free(&split);
	}
	VEC_SORT(splits, compare_groups);
	intern_free(&names);
	return splits;
}

/* The time inside a window is not kept by thread name, so the window stands in for one. */
static group_splits split_window(const struct model *model)
{
	group_splits splits = { 0 };

	if (model->focus.window <= model->windows.rows.len) {
		const struct window_row *row = &model->windows.rows.at[model->focus.window - 1];

		*VEC_PUSH(splits) = (struct group_split){ .name = row->name,
							  .threads = 1,
							  .split = time_split_of_row(model, row) };
	}
	return splits;
}

static enum shown shown_of(const struct thread_time *page, uint32_t group, size_t groups)
{
	if (group < page->shown.len && page->shown.at[group])
		return page->shown.at[group];
	return groups <= OPEN_GROUPS_MOST ? SHOWN_LARGEST : SHOWN_FOLDED;
}

/* A filter finds waits even in a group that is folded. */
static void fill(struct thread_time *page, const struct model *model, const group_splits *splits,
		 struct area area)
{
	struct wait_table *table = &page->table;
	const size_t room = (size_t)area.height * 2 / 3 / MAX(splits->len, 1);
	const size_t rows = MIN(MAX(room, GROUP_ROWS_LEAST), GROUP_ROWS_MOST);

	wait_table_begin(table, model, area.width);
	VEC_EACH(each, *splits) {
		const enum shown shown = shown_of(page, each->group, splits->len);
		const bool admitted = list_admits(&table->list, each->name);
		const bool open = shown != SHOWN_FOLDED || !admitted;
		const size_t start = table->entries.len;

		wait_table_add_owner(table,
				     (struct wait_entry){ ENTRY_OWNER, each->group, &each->split,
							  .name = each->name,
							  .number = each->threads, .open = open });
		if (open)
			wait_table_add_split(table, each->group, &each->split,
					     shown == SHOWN_ALL || table->opened ? SIZE_MAX : rows);
		if (!admitted && table->entries.len == start + 1)
			table->entries.len = table->list.rows.len = start;
	}
}

void thread_time_draw_note(struct area *area, const struct model *model, int most)
{
	const int needed = area_prose_height(area_inset(*area), model->time.note);
	struct area lines = area_inset(area_take_bottom(area, MIN(needed, most)));

	area_prose(&lines, INK_WARNING, model->time.note);
}

static void draw_table(struct wait_table *table, const struct model *model,
		       const struct model *baseline, struct area area)
{
	char title[64] = "Where the time went";

	/* After a reset, the header says since when. */
	if (model->time.since_ns > baseline->spans[SPAN_RUN].to_ns)
		TEXT_FORMAT(title, "Time since %s",
			    amount_clock(model->origin_ns + model->time.since_ns).text);
	split_rule(&area, title, "c: causes of counts");
	thread_time_draw_note(&area, model, area.height / 4);
	wait_table_draw(table, area, true);
	area = table->list.area;
	if (!table->entries.len)
		area_prose(&area, INK_DIM,
			   *table->list.filter ? " No thread or wait matches."
			   : model->gate.open  ? " No time has been counted yet."
					       : " No time has been counted: the gate is closed.");
}

void thread_time_draw(struct thread_time *page, const struct model *model,
		      const struct model *baseline, struct area area)
{
	group_splits splits =
		model->focus.window ? split_window(model) : split_groups(model, baseline);

	fill(page, model, &splits, area);
	if (!wait_table_draw_opened(&page->table, area))
		draw_table(&page->table, model, baseline, area);
	VEC_EACH(each, splits)
		time_split_free(&each->split);
	VEC_FREE(splits);
}

static void show(struct thread_time *page, uint32_t group, enum shown shown)
{
	if (page->shown.len <= group)
		VEC_RESIZE(page->shown, group + 1);
	page->shown.at[group] = (uint8_t)shown;
	if (shown != SHOWN_ALL)
		wait_table_select_owner(&page->table, group);
}

bool thread_time_act(struct thread_time *page, int action)
{
	const struct wait_entry *entry = wait_table_current(&page->table);
	const bool opens = action == ACTION_ENTER || action == ACTION_RIGHT;

	if (wait_table_act(&page->table, action))
		return true;
	if (!entry || page->table.opened || (!opens && action != ACTION_LEFT))
		return false;
	if (entry->kind == ENTRY_OWNER)
		show(page, entry->owner,
		     action == ACTION_RIGHT || (opens && !entry->open) ? SHOWN_LARGEST
								       : SHOWN_FOLDED);
	else if (!opens)
		wait_table_select_owner(&page->table, entry->owner);
	else if (entry->kind == ENTRY_REST)
		show(page, entry->owner, SHOWN_ALL);
	return true;
}

void thread_time_free(struct thread_time *page)
{
	wait_table_free(&page->table);
	VEC_FREE(page->shown);
}
