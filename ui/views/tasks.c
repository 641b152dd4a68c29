/* The Tasks view: a top of processes, in groups that open. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "explain/explain.h"
#include "ui/focus/focus.h"
#include "ui/ui.h"
#include "ui/views/task/task_detail.h"
#include "ui/views/task/task_rows.h"
#include "ui/views/task/task_words.h"
#include "ui/widgets/amount.h"

/* The command comes last, after the figures. */
enum {
	PID,
	USER,
	STATE,
	THREADS,
	FIRST_FIGURE,
};

enum {
	COMMAND_LEAST_WIDTH = 28,
	DETAIL_FROM_HEIGHT = 16,
	TALL_DETAIL_FROM_HEIGHT = 28,
};

_Static_assert(FIRST_FIGURE + FIGURE_FIRST_EVENT + FIGURE_EVENTS_MOST < COLUMNS_MAX,
	       "the command has a column too");

static const struct {
	enum task_grouping grouping;
	const char *caption;
} groupings[] = {
	{ GROUP_BY_BUILD, "By command" },
	{ GROUP_BY_PARENT, "As a tree" },
	{ GROUP_BY_CGROUP, "By cgroup" },
	{ GROUP_BY_NOTHING, "Not grouped" },
};

struct tasks {
	struct task_rows rows;
	size_t grouping;
	bool ended, totals;
	/* The sort is chosen again when one of these changes. */
	size_t followed_event, column_count;
	enum task_source source;
	struct task_match selected;
	struct task_label label;
};

static void define_columns(struct list *list, const struct task_columns *figures, int width)
{
	static const struct column first[FIRST_FIGURE] = {
		[PID] = { "PID", 7, 1, ORDER_KEY, false, 0 },
		[USER] = { "USER", 8, 3, ORDER_NONE, true, 0 },
		[STATE] = { "S", 1, 5, ORDER_NONE, true, 0 },
		[THREADS] = { "THR", 5, 6, ORDER_RANK, false, 0 },
	};

	table_define(list, first, FIRST_FIGURE);
	if (figures->groups->query.difference.model->ended)
		list->columns[STATE] = list->columns[THREADS] = (struct column){ .title = "" };
	for (size_t i = 0; i < figures->count; i++)
		list->columns[list->column_count++] = figures->at[i];
	list->columns[list->column_count++] = (struct column){
		"  COMMAND", MAX(COMMAND_LEAST_WIDTH, width * 3 / 10), 0, ORDER_LABEL, true, width
	};
}

/* The column that is sorted by is never dropped, so each event can be brought into view. */
static void choose_sort(struct tasks *view, const struct task_columns *figures,
			const struct model_event *event, size_t id)
{
	struct list *list = &view->rows.list;
	size_t figure;

	if (view->followed_event != id || view->column_count != list->column_count ||
	    view->source != figures->groups->query.source || !list->columns[list->sort].width) {
		task_columns_find(figures, event, &figure);
		list->sort = FIRST_FIGURE + figure;
		list->inverted = false;
	}
	if (view->followed_event != id)
		task_rows_rewind(&view->rows);
	view->followed_event = id;
	view->column_count = list->column_count;
	view->source = figures->groups->query.source;
	list->columns[list->sort].priority = 0;
}

static double rank_of(const struct task_columns *figures, const struct task_group *group,
		      size_t column)
{
	return column == THREADS ? group->threads
				 : task_columns_rank(figures, group, column - FIRST_FIGURE);
}

static void draw_row(struct cells cells, const struct task_rows *rows, size_t position,
		     const struct task_columns *figures)
{
	const struct task_groups *groups = figures->groups;
	const struct task_group *group = &rows->at.at[position].group;
	const struct task_entry *task = group->process;
	struct pen *command = &cells.at[FIRST_FIGURE + figures->count];

	if (task)
		pen_right(&cells.at[PID], task->is_thread || task->exited ? INK_DIM : INK_TEXT,
			  number_plain((uint32_t)task->tid).text);
	if (!task || !task->is_thread)
		pen_text(&cells.at[USER], INK_DIM, task_group_user(groups, group));
	if (task && task->state && !task->exited)
		pen_format(&cells.at[STATE],
			   task->state == 'R'   ? INK_RUNNING
			   : task->state == 'D' ? INK_WARNING
						: INK_DIM,
			   "%c", task->state);
	if (group->threads)
		pen_right(&cells.at[THREADS], group->threads > 1 ? INK_TEXT : INK_DIM,
			  amount_count(group->threads, pen_room(&cells.at[THREADS])).text);
	for (size_t i = 0; i < figures->count; i++)
		task_columns_draw(figures, group, i, cells.at[FIRST_FIGURE + i]);
	task_rows_draw_branches(command, rows, position);
	task_words_draw_name(command, group);
	task_words_draw_exited(command, groups, group);
	task_words_draw_arguments(command, groups, group);
}

static bool has_remainder(const struct task_query *query)
{
	return query->source == TASKS_FROM_ENGINE && query->remainder.counts &&
	       !task_count_is_zero(&query->difference.model->task_counts, query->remainder.counts,
				   SPAN_RUN);
}

static void draw_remainder(struct cells cells, const struct task_columns *figures)
{
	const struct task_query *query = &figures->groups->query;
	const struct task_group remainder = task_group_of(&query->remainder);
	const unsigned kind = query->difference.model->run.kind;

	for (size_t i = 0; i < figures->count; i++)
		task_columns_draw(figures, &remainder, i, cells.at[FIRST_FIGURE + i]);
	pen_format(&cells.at[FIRST_FIGURE + figures->count], INK_DIM, "  %s",
		   kind == TARGET_SYSTEM || kind == TARGET_CPUS ? "(idle, and unseen tasks)"
								: "(unseen tasks)");
}

static void add_remark(struct pen *pen, enum ink ink, uint64_t count, const char *what)
{
	char text[96];

	TEXT_FORMAT(text, " %s %s.", number_grouped(count).text, what);
	if (count)
		pen_whole(pen, ink, text);
}

static void draw_caption(struct pen pen, const struct tasks *view,
			 const struct task_columns *figures, const struct model_event *event)
{
	const struct task_query *query = &figures->groups->query;
	const struct model *model = query->difference.model;
	const bool scanned = query->source == TASKS_FROM_PROC;
	size_t hidden = 0, figure;
	char text[EVENT_NAME_SIZE + 32];

	for (size_t i = FIGURE_FIRST_EVENT; i < figures->count; i++)
		hidden += !view->rows.list.columns[FIRST_FIGURE + i].width &&
			  figures->at[i].priority != FIGURE_REPEATS;
	pen_format(&pen, INK_HEADING, " %s", groupings[view->grouping].caption);
	pen_format(&pen, INK_DIM, ", %s%s.",
		   query->request.span == SPAN_RUN ? "totals" : "per second",
		   scanned               ? ", from /proc"
		   : model->run.narrowed ? ", inside --in"
					 : "");
	if (task_words_ignore_gate(query))
		pen_whole(&pen, INK_WARNING,
			  model->run.narrowed ? " They ignore --in." : " They ignore the gate.");
	if (figures->groups->all_exited)
		pen_whole(&pen, INK_TEXT, " Everything in focus has exited.");
	if (view->rows.is_held)
		pen_whole(&pen, INK_TEXT, " The order is held; Home sorts again.");
	if (event && !task_columns_find(figures, event, &figure)) {
		TEXT_FORMAT(text, " %s is not counted by task.", event->info.name);
		pen_whole(&pen, INK_WARNING, text);
	} else if (event && explain_context(event->info.canonical)) {
		TEXT_FORMAT(text, " Fires %s: these may be bystanders.",
			    explain_context(event->info.canonical));
		pen_whole(&pen, INK_WARNING, text);
	}
	if (time_table_is_on(&model->time) && model->time.since_ns)
		pen_format(&pen, INK_WARNING, " Time since %s.",
			   amount_clock(model->time.since_ns).text);
	add_remark(&pen, INK_WARNING, view->totals ? query->folded_processes : 0,
		   "exited processes are among the unseen");
	add_remark(&pen, INK_WARNING, view->totals ? query->folded_threads : 0,
		   "exited threads are not listed");
	add_remark(&pen, INK_DIM, hidden,
		   hidden > 1 ? "more events: > sorts by them" : "more event: > sorts by it");
	if (scanned)
		pen_whole(&pen, INK_DIM, " Brief processes are missed.");
}

static void draw_table(struct tasks *view, const struct task_columns *figures, struct area area)
{
	struct list *list = &view->rows.list;
	const bool remainder = has_remainder(&figures->groups->query) && area.height > 3;
	const struct pen last = area_line(area_take_bottom(&area, remainder), 0);

	task_rows_fill(&view->rows, (struct task_ranking){ figures, rank_of });
	table_settle(list, area);
	for (int line = 0; list_row(list, line); line++)
		draw_row(table_cells(list, line), &view->rows, list->top + (size_t)line, figures);
	if (!list->rows.len) {
		struct pen pen = area_line(list->area, 0);

		pen_text(&pen, INK_DIM,
			 *list->filter ? " No process matches." : " No process is known.");
	}
	if (remainder)
		draw_remainder(table_cells_on(list, last), figures);
}

static void note_selection(struct tasks *view, const struct task_groups *groups, struct area detail)
{
	const struct list *list = &view->rows.list;

	view->selected = (struct task_match){ 0 };
	if (!list_current(list))
		return;
	const struct task_row *row = &view->rows.at.at[list->cursor];
	const struct task_group *group = &row->group;
	struct task_group process;

	if (detail.height)
		task_detail_draw(detail, groups, group);
	/* A focus is on whole processes. */
	if (group->process && group->process->is_thread) {
		process = task_group_of(view->rows.at.at[row->parent].group.process);
		group = &process;
	}
	view->selected = task_group_match(groups, group);
	view->label = task_words_focus_label(group);
}

static void draw(struct ui *ui, void *state, const struct model *model, struct area area)
{
	struct tasks *view = state;
	const struct model_event *event = ui_choose_event(ui, model, 0);
	const int detail_height = area.height >= TALL_DETAIL_FROM_HEIGHT ? 6
				  : area.height >= DETAIL_FROM_HEIGHT    ? 4
									 : 0;
	const struct area detail = area_take_bottom(&area, detail_height);
	const struct pen caption = area_line(area_take_top(&area, area.height > 4), 0);
	struct task_columns figures;

	if (view->ended != model->ended)
		view->totals = view->ended = model->ended;
	struct task_groups groups =
		task_groups_make(model, groupings[view->grouping].grouping,
				 view->totals ? SPAN_RUN : SPAN_REFRESH, &ui->baseline);

	task_columns_define(&figures, &groups, event);
	define_columns(&view->rows.list, &figures, area.width);
	choose_sort(view, &figures, event, ui->event);
	draw_table(view, &figures, area);
	draw_caption(caption, view, &figures, event);
	note_selection(view, &groups, detail);
	task_groups_free(&groups);
}

static void enter_focus(struct ui *ui, const struct tasks *view)
{
	if (task_match_is_set(&view->selected))
		focus_enter(ui, &(struct focus){ .tasks = view->selected }, view->label.text);
	else if (view->rows.list.rows.len)
		ui_notify(ui, INK_WARNING, "This row names no group of processes. Right opens it.");
}

static bool act(struct ui *ui, void *state, int action)
{
	struct tasks *view = state;

	switch (action) {
	case ACTION_ENTER:
		enter_focus(ui, view);
		return true;
	case ACTION_RIGHT:
		task_rows_open(&view->rows);
		return true;
	case ACTION_LEFT:
		task_rows_fold(&view->rows);
		return true;
	case ACTION_OPEN_ALL:
		task_rows_toggle_all(&view->rows);
		return true;
	case ACTION_GROUP:
		view->grouping = (view->grouping + 1) % ARRAY_LEN(groupings);
		view->rows.list.search[0] = '\0';
		task_rows_rewind(&view->rows);
		return true;
	case ACTION_FIRST:
		task_rows_rewind(&view->rows);
		return true;
	case ACTION_RATES:
		view->totals = !view->totals;
		row_order_forget(&view->rows.order);
		return true;
	case ACTION_SORT_LEFT:
	case ACTION_SORT_RIGHT:
		table_shift_sort(&view->rows.list, action == ACTION_SORT_LEFT ? -1 : 1, true);
		return true;
	case ACTION_RESET:
		/* A reset changes nothing but totals. */
		view->totals = true;
		return false;
	default:
		return false;
	}
}

static void release(void *state)
{
	task_rows_free(&((struct tasks *)state)->rows);
}

static const struct term terms[] = {
	{ "cc1 x12", "the sums of 12 processes that lived in the interval" },
	{ "make +40, {a}", "likewise, a process and 40 descendants; a thread named a" },
	{ "S, THR", "state (Running, Sleeping, D for I/O); how many threads" },
	{ "CPU, RUNNABLE", "running; ready to run, without a CPU. 100% is one thread" },
	{ "BLOCKED, DISK", "its threads' share of time asleep; bytes read and written" },
	{ ">12.0%", "at least this: /proc misses tasks that exit quickly" },
	{ "unseen", "tasks out of sight, such as those outside this container" },
	{ 0 },
};

const struct view tasks_view = {
	.name = "Tasks",
	.state_size = sizeof(struct tasks),
	.list = ui_first_list,
	.draw = draw,
	.act = act,
	.release = release,
	.terms = terms,
};
