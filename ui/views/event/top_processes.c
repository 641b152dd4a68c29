#include "ui/views/event/top_processes.h"

#include <string.h>

#include "base/text.h"
#include "ui/focus/focus.h"
#include "ui/views/task/task_columns.h"
#include "ui/views/task/task_words.h"

enum {
	PID,
	COMMAND,
	FIRST_FIGURE, /* the one that is sorted by */
	NAME_WIDTH = 16,
	ARGUMENTS_WIDTH = 20,
};

/* Which of the shared columns is in that place, when `sorted` has been moved to the front. */
static size_t figure_at(size_t place, size_t sorted)
{
	return !place ? sorted : place <= sorted ? place - 1 : place;
}

static void define_columns(struct list *list, const struct task_columns *figures, size_t sorted)
{
	static const struct column first[FIRST_FIGURE] = {
		[PID] = { "PID", 7, 3, ORDER_NONE, false, 0 },
		[COMMAND] = { "COMMAND", 22, 0, ORDER_NONE, true, 0 },
	};

	table_define(list, first, FIRST_FIGURE);
	if (task_words_ignore_gate(&figures->groups->query))
		list->columns[COMMAND].title = "COMMAND (not gated)";
	for (size_t place = 0; place < figures->count; place++) {
		struct column *column = &list->columns[list->column_count++];

		*column = figures->at[figure_at(place, sorted)];
		column->order = place ? ORDER_NONE : ORDER_RANK;
		/* There is no legend for a bar, and no room to say things twice. */
		if (place && (column->priority == FIGURE_REPEATS ||
			      figure_at(place, sorted) == FIGURE_SPLIT))
			column->width = 0;
	}
	list->columns[list->column_count++] =
		(struct column){ " ARGUMENTS", ARGUMENTS_WIDTH, 6, ORDER_NONE, true, 1000 };
	/* Within one command, only the arguments tell the rows apart. */
	if (*figures->groups->query.difference.model->focus.tasks.command) {
		list->columns[COMMAND].width = NAME_WIDTH;
		list->columns[list->column_count - 1].priority = 1;
	}
	list->columns[FIRST_FIGURE].priority = 0;
	list->sort = FIRST_FIGURE;
	list->inverted = false;
}

static void fill(struct top_processes *pane, const struct task_columns *figures, size_t sorted)
{
	const struct task_groups *groups = figures->groups;
	struct list *list = &pane->list;

	list->rows.len = 0;
	TASK_GROUP_EACH(group, groups, groups->all.at)
		if (list_admits(list, group->name))
			list_add(list,
				 (struct row){ task_columns_sort_key(groups, group), group->name,
					       group,
					       .rank = task_columns_rank(figures, group, sorted) });
	table_sort(list, &list->rows);
	VEC_EACH(row, list->rows)
		row->key = ((const struct task_group *)row->item)->key;
	row_order_hold(&pane->order, list, &list->rows);
	row_order_note(&pane->order, list);
}

static void draw_row(struct cells cells, const struct task_columns *figures, size_t sorted,
		     const struct task_group *command)
{
	const struct task_group *group = task_group_sole(figures->groups, command);
	struct pen *arguments = &cells.at[FIRST_FIGURE + figures->count];

	if (group->process)
		pen_right(&cells.at[PID], INK_DIM,
			  number_plain((uint32_t)group->process->pid).text);
	task_words_draw_name(&cells.at[COMMAND], group);
	task_words_draw_exited(pen_room(arguments) ? arguments : &cells.at[COMMAND],
			       figures->groups, group);
	for (size_t place = 0; place < figures->count; place++)
		task_columns_draw(figures, group, figure_at(place, sorted),
				  cells.at[FIRST_FIGURE + place]);
	task_words_draw_arguments(arguments, figures->groups, group);
}

void top_processes_draw(struct top_processes *pane, const struct task_groups *groups,
			const struct model_event *event, bool has_cursor, struct area area)
{
	const size_t id = event ? (size_t)(event - groups->query.difference.model->events.at) : 0;
	struct list *list = &pane->list;
	struct task_columns figures;
	size_t sorted;

	task_columns_define(&figures, groups, event);
	task_columns_find(&figures, event, &sorted);
	define_columns(list, &figures, sorted);
	if (pane->event != id)
		row_order_forget(&pane->order);
	pane->event = id;
	list->text = !has_cursor;
	if (!has_cursor) {
		list->cursor = 0;
		list->chosen = false;
	}
	fill(pane, &figures, sorted);
	table_settle(list, area);
	for (int line = 0; list_row(list, line); line++)
		draw_row(table_cells(list, line), &figures, sorted, list_row(list, line)->item);
	pane->selected = (struct task_match){ 0 };
	if (list_current(list)) {
		const struct task_group *group = task_group_sole(groups, list_current(list)->item);

		pane->selected = task_group_match(groups, group);
		pane->label = task_words_focus_label(group);
	}
}

bool top_processes_enter(const struct top_processes *pane, struct ui *ui)
{
	if (!task_match_is_set(&pane->selected))
		return false;
	focus_enter(ui, &(struct focus){ .tasks = pane->selected }, pane->label.text);
	return true;
}

void top_processes_free(struct top_processes *pane)
{
	VEC_FREE(pane->list.rows);
	row_order_forget(&pane->order);
}
