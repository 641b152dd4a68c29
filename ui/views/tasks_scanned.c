/* The Tasks view without task counts: the few figures that /proc has. */
#include <sys/param.h>

#include "base/text.h"
#include "ui/views/tasks.h"
#include "ui/widgets/amount.h"
#include "ui/widgets/chart.h"

/* RATES and TOTALS each start a run of columns in the order of enum task_figure. */
enum {
	RATES = TREE_LOAD,
	TOTALS = RATES + TASK_FIGURES,
	BAR = TOTALS + TASK_FIGURES,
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

static struct task since_baseline(struct task task, const struct task_table *baseline)
{
	const struct task *before = tasks_find(baseline, task.sample.pid, task.sample.tid);

	for (size_t i = 0; before && i < TASK_FIGURES; i++)
		task.sample.figures[i] -= MIN(task.sample.figures[i], before->sample.figures[i]);
	return task;
}

static void absorb(struct task *sum, const struct task *thread)
{
	if (!sum->sample.comm[0] || thread->sample.tid == thread->sample.pid)
		TEXT_COPY(sum->sample.comm, thread->sample.comm);
	for (size_t i = 0; i < TASK_FIGURES; i++) {
		sum->sample.figures[i] += thread->sample.figures[i];
		sum->rates[i] += thread->rates[i];
	}
}

/* The node's item is its own element of `figures`. */
static struct node *add_node(node_list *nodes, const struct task *figures, int32_t pid, int32_t tid)
{
	const struct task *task = &figures[nodes->len];
	struct node *node = VEC_PUSH(*nodes);

	*node = (struct node){ tree_key(pid, 0, (uint32_t)tid), task->sample.comm, task,
			       .id = tid ? tid : pid };
	return node;
}

/* `figures` has room for each thread and each process. */
static node_list gather(const struct task_table *table, const struct task_table *baseline,
			struct task *figures)
{
	node_list nodes = { 0 };
	size_t process = 0;

	VEC_EACH(task, table->threads) {
		struct node *thread;

		if (!nodes.len || nodes.at[process].id != task->sample.pid) {
			process = nodes.len;
			add_node(&nodes, figures, task->sample.pid, 0)->exited = true;
		}
		figures[nodes.len] = since_baseline(*task, baseline);
		absorb(&figures[process], &figures[nodes.len]);
		thread = add_node(&nodes, figures, task->sample.pid, task->sample.tid);
		thread->exited = task->exited;
		tree_observe(thread, task);
		tree_adopt(&nodes.at[process], thread);
	}
	return nodes;
}

static double rank_of(const struct node *node, size_t column)
{
	const struct task *task = node->item;

	if (column >= TOTALS && column < BAR)
		return (double)task->sample.figures[column - TOTALS];
	return column >= RATES && column < TOTALS && !node->exited ? task->rates[column - RATES]
								   : -1;
}

static void draw_figures(struct cells *cells, const struct node *node)
{
	static const struct event_info plain = { 0 };
	const struct task *task = node->item;

	draw_duration(cells->at[TOTALS + TASK_CPU_NS], task->sample.figures[TASK_CPU_NS]);
	for (size_t i = TASK_CPU_NS + 1; i < TASK_FIGURES; i++) {
		draw_count(cells->at[TOTALS + i], task->sample.figures[i]);
		draw_rate(cells->at[RATES + i], &plain, node->exited ? -1 : task->rates[i]);
	}
	chart_bar(cells->at[BAR], INK_CHART, node->load, 1);
}

void tasks_draw_scanned(struct tree *tree, const struct model *model, const struct model *baseline,
			struct area area)
{
	struct list *list = &tree->list;
	struct task *figures = alloc_array(2 * model->tasks.threads.len, sizeof(*figures));
	node_list nodes = gather(&model->tasks, &baseline->tasks, figures);
	struct pen caption = area_line(area_take_bottom(&area, area.height > 3), 0);

	VEC_EACH(node, nodes)
		node->rank = rank_of(node, list->sort);
	tree_define(tree, &columns[TREE_COLUMNS], COLUMNS - TREE_COLUMNS);
	tree_fill(tree, &nodes);
	table_settle(list, area);
	for (int line = 0; list_row(list, line); line++) {
		struct cells cells = table_cells(list, line);

		tree_draw_row(&cells, tree, list_row(list, line));
		draw_figures(&cells, list_row(list, line)->item);
	}
	pen_text(&caption, INK_DIM, " From /proc, not gated.");
	pen_whole(&caption, INK_DIM, " A task that lives between two intervals is missed.");
	VEC_FREE(nodes);
	free(figures);
}
