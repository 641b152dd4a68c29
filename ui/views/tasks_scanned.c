/* The Tasks view without the engine: the few figures that /proc has. */
#include "ui/views/task_time.h"
#include "ui/views/tasks.h"
#include "ui/widgets/amount.h"
#include "ui/widgets/chart.h"

/* RATES and TOTALS each start a run of columns in the order of enum task_figure. */
enum {
	RATES = TREE_LOAD,
	TOTALS = RATES + TASK_FIGURES,
	TIME = TOTALS + TASK_FIGURES,
	BAR = TIME + TASK_TIME_COLUMNS,
	COLUMNS
};

static const struct column columns[COLUMNS] = {
	[RATES + TASK_VOLUNTARY] = { "WAITS/s", 8, 7, ORDER_RANK, false, 0 },
	[RATES + TASK_PREEMPTED] = { "PREEMPT/s", 10, 8, ORDER_RANK, false, 0 },
	[RATES + TASK_MINOR_FAULTS] = { "MINFLT/s", 9, 7, ORDER_RANK, false, 0 },
	[RATES + TASK_MAJOR_FAULTS] = { "MAJFLT/s", 9, 10, ORDER_RANK, false, 0 },
	[TOTALS + TASK_CPU_NS] = { "TIME", 9, 2, ORDER_RANK, false, 0 },
	[TOTALS + TASK_VOLUNTARY] = { "WAITS", 9, 3, ORDER_RANK, false, 0 },
	[TOTALS + TASK_PREEMPTED] = { "PREEMPT", 8, 5, ORDER_RANK, false, 0 },
	[TOTALS + TASK_MINOR_FAULTS] = { "MINFLT", 9, 3, ORDER_RANK, false, 0 },
	[TOTALS + TASK_MAJOR_FAULTS] = { "MAJFLT", 7, 8, ORDER_RANK, false, 0 },
	[BAR] = { "ONE CPU", 10, 11, ORDER_NONE, true, 20 },
};

static double rank_of(const void *query, const struct task_entry *task, size_t column)
{
	if (column >= TIME && column < BAR)
		return task_time_rank(query, task, column - TIME);
	if (column >= TOTALS && column < TIME)
		return (double)task_query_figure(query, task, (enum task_figure)(column - TOTALS));
	return column < TOTALS && !task->exited
		       ? task_tree_rate(task, (enum task_figure)(column - RATES))
		       : -1;
}

static void draw_figures(struct cells *cells, const struct task_query *query,
			 const struct task_entry *task)
{
	static const struct event_info plain = { 0 };

	draw_duration(cells->at[TOTALS + TASK_CPU_NS], task_query_figure(query, task, TASK_CPU_NS));
	for (enum task_figure i = TASK_CPU_NS + 1; i < TASK_FIGURES; i++) {
		draw_count(cells->at[TOTALS + i], task_query_figure(query, task, i));
		draw_rate(cells->at[RATES + i], &plain,
			  task->exited ? -1 : task_tree_rate(task, i));
	}
	task_time_draw(&cells->at[TIME], query, task);
	chart_bar(cells->at[BAR], INK_CHART, task_tree_rate(task, TASK_CPU_NS) / 1e9, 1);
}

void tasks_draw_scanned(struct task_tree *tree, const struct task_query *query, struct area area)
{
	struct list *list = &tree->list;
	struct pen caption = area_line(area_take_bottom(&area, area.height > 3), 0);

	task_tree_define(tree, &columns[TREE_COLUMNS], COLUMNS - TREE_COLUMNS);
	task_time_define(&list->columns[TIME], query->difference.model);
	/* They were asked for, so the figures from /proc make room for them. */
	for (size_t i = TIME; i < TIME + TASK_TIME_BAR; i++)
		list->columns[i].priority = 1;
	task_tree_fill(tree, query, (struct task_ranker){ rank_of, query });
	table_settle(list, area);
	for (int line = 0; list_row(list, line); line++) {
		struct cells cells = table_cells(list, line);

		task_tree_draw_row(&cells, tree, list_row(list, line));
		draw_figures(&cells, query, list_row(list, line)->item);
	}
	pen_format(&caption, INK_DIM, " From /proc, not gated%s.",
		   list->columns[TIME].width ? ", except the parts of time" : "");
	task_time_draw_since(&caption, query->difference.model);
	pen_whole(&caption, INK_DIM, " A task that lives between two intervals is missed.");
}
