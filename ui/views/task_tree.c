#include "ui/views/task_tree.h"

#include <string.h>

#include "base/text.h"
#include "ui/keys.h"
#include "ui/widgets/amount.h"

static const struct column columns[TREE_COLUMNS] = {
	[TREE_ID] = { "PID", 7, 1, ORDER_KEY, false, 0 },
	[TREE_NAME] = { "NAME", 19, 0, ORDER_LABEL, true, 9 },
	[TREE_STATE] = { "S", 1, 4, ORDER_NONE, true, 0 },
	[TREE_THREADS] = { "THR", 5, 6, ORDER_RANK, false, 0 },
	[TREE_CPU] = { "ON", 3, 9, ORDER_NONE, false, 0 },
	[TREE_LOAD] = { "CPU%", 6, 0, ORDER_RANK, false, 0 },
};

void task_tree_define(struct task_tree *tree, const struct column *more, size_t count)
{
	table_define(&tree->list, columns, TREE_COLUMNS);
	memcpy(&tree->list.columns[TREE_COLUMNS], more, count * sizeof(*more));
	tree->list.column_count += count;
}

static struct row row_of(const struct list *list, const struct task_entry *task,
			 struct task_ranker ranker)
{
	struct row row = { task->key, task->name, task, .child = task->is_thread };

	if (list->sort == TREE_THREADS)
		row.rank = task->live;
	else if (list->sort == TREE_LOAD)
		row.rank = task->exited ? -1 : task_tree_rate(task, TASK_CPU_NS) / 1e9;
	else if (list->sort >= TREE_COLUMNS)
		row.rank = ranker.rank(ranker.context, task, list->sort);
	return row;
}

static uint64_t *find_toggled(const struct task_tree *tree, uint64_t key)
{
	VEC_EACH(process, tree->toggled)
		if (*process == task_key_process(key))
			return process;
	return NULL;
}

static bool is_open(const struct task_tree *tree, uint64_t key)
{
	return tree->all_open != (find_toggled(tree, key) != NULL);
}

static void add_process(struct task_tree *tree, struct row row, struct task_ranker ranker)
{
	const struct task_entry *process = row.item;
	struct list *list = &tree->list;
	const bool admitted = list_admits(list, row.label);
	row_list threads = { 0 };

	/* A filter also finds the threads of a process that is folded. */
	if (process->threads > 1 && (!admitted || is_open(tree, row.key)))
		for (size_t i = 1; i <= process->threads; i++)
			if (admitted || list_admits(list, process[i].name))
				*VEC_PUSH(threads) = row_of(list, &process[i], ranker);
	table_sort(list, &threads);
	if (admitted || threads.len)
		list_add(list, row);
	VEC_EACH(thread, threads) {
		thread->last_child = thread == &threads.at[threads.len - 1];
		list_add(list, *thread);
	}
	VEC_FREE(threads);
}

void task_tree_fill(struct task_tree *tree, const struct task_query *query,
		    struct task_ranker ranker)
{
	row_list processes = { 0 };

	VEC_EACH(task, query->entries)
		if (!task->is_thread)
			*VEC_PUSH(processes) = row_of(&tree->list, task, ranker);
	table_sort(&tree->list, &processes);
	tree->list.rows.len = 0;
	VEC_EACH(process, processes)
		add_process(tree, *process, ranker);
	VEC_FREE(processes);
}

void task_tree_draw_row(struct cells *cells, const struct task_tree *tree, const struct row *row)
{
	const struct glyphs *glyphs = cells->line.theme->glyphs;
	const struct task_entry *task = row->item;
	const char *fold = is_open(tree, row->key) ? glyphs->unfolded : glyphs->folded;
	const enum ink ink = row->child ? INK_CODE : INK_STRONG;
	const bool current = task->state && !tree->ended;
	char percent[32] = "-";

	pen_right(&cells->at[TREE_ID], row->child ? INK_DIM : INK_TEXT,
		  number_plain((uint32_t)task->tid).text);
	pen_format(&cells->at[TREE_NAME], INK_DIM, "%s ", task->threads > 1 ? fold : " ");
	table_branch(&cells->at[TREE_NAME], row);
	pen_text(&cells->at[TREE_NAME], task->exited ? INK_DIM : ink, task->name);
	if (task->exited) {
		pen_right(&cells->at[TREE_LOAD], INK_DIM, "exited");
		return;
	}
	if (current) {
		TEXT_FORMAT(percent, "%.*f", task_tree_rate(task, TASK_CPU_NS) / 1e9 < 10,
			    100 * task_tree_rate(task, TASK_CPU_NS) / 1e9);
		pen_format(&cells->at[TREE_STATE], task->state == 'R' ? INK_OPEN : INK_DIM, "%c",
			   task->state);
	}
	pen_right(&cells->at[TREE_LOAD],
		  current && task_tree_rate(task, TASK_CPU_NS) / 1e9 > 0 ? INK_STRONG : INK_DIM,
		  percent);
	if (current && task->cpu >= 0)
		pen_right(&cells->at[TREE_CPU], INK_DIM, number_plain((uint64_t)task->cpu).text);
	if (!row->child && !tree->ended)
		draw_count(cells->at[TREE_THREADS], task->live);
}

bool task_tree_act(struct task_tree *tree, int action)
{
	const uint64_t key = tree->list.selected;
	uint64_t *toggled = find_toggled(tree, key);

	if (action == ACTION_THREADS) {
		tree->all_open = !tree->all_open;
		tree->toggled.len = 0;
	} else if (action != ACTION_ENTER &&
		   action != (is_open(tree, key) ? ACTION_LEFT : ACTION_RIGHT)) {
		return false;
	} else if (toggled) {
		*toggled = tree->toggled.at[--tree->toggled.len];
	} else {
		*VEC_PUSH(tree->toggled) = task_key_process(key);
	}
	list_select(&tree->list, task_key_process(key));
	return true;
}

double task_tree_rate(const struct task_entry *task, enum task_figure figure)
{
	double sum = 0;

	for (size_t i = 0; i <= task->threads; i++)
		sum += task[i].scan ? task[i].scan->rates[figure] : 0;
	return sum;
}
