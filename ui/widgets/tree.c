#include "ui/widgets/tree.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "ui/widgets/amount.h"

/* A pid has at most 22 bits. */
enum {
	THREAD_BITS = 32,
	GENERATION_BITS = 10,
};

static const struct column columns[TREE_COLUMNS] = {
	[TREE_ID] = { "PID", 7, 1, ORDER_KEY, false, 0 },
	[TREE_NAME] = { "NAME", 19, 0, ORDER_LABEL, true, 9 },
	[TREE_STATE] = { "S", 1, 4, ORDER_NONE, true, 0 },
	[TREE_THREADS] = { "THR", 5, 6, ORDER_RANK, false, 0 },
	[TREE_CPU] = { "ON", 3, 9, ORDER_NONE, false, 0 },
	[TREE_LOAD] = { "CPU%", 6, 0, ORDER_RANK, false, 0 },
};

uint64_t tree_key(int32_t pid, uint64_t generation, uint64_t thread)
{
	const uint64_t process =
		(uint64_t)(uint32_t)pid << GENERATION_BITS | generation % (1U << GENERATION_BITS);

	return process << THREAD_BITS | (uint32_t)thread;
}

static int32_t pid_in(uint64_t key)
{
	return (int32_t)(key >> (THREAD_BITS + GENERATION_BITS));
}

bool tree_is_thread(const struct node *node)
{
	return (uint32_t)node->key != 0;
}

void tree_observe(struct node *thread, const struct task *task)
{
	thread->state = task->sample.state;
	thread->cpu = task->sample.cpu;
	thread->load = task->rates[TASK_CPU_NS] / NS_PER_S;
}

void tree_adopt(struct node *process, const struct node *thread)
{
	process->threads++;
	if (thread->exited)
		return;
	process->exited = false;
	process->live++;
	process->load += thread->load;
	if (!process->state || thread->state == 'R') {
		process->state = thread->state;
		process->cpu = thread->cpu;
	}
}

void tree_define(struct tree *tree, const struct column *more, size_t count)
{
	table_define(&tree->list, columns, TREE_COLUMNS);
	memcpy(&tree->list.columns[TREE_COLUMNS], more, count * sizeof(*more));
	tree->list.column_count += count;
}

static struct row row_of(const struct list *list, const struct node *node)
{
	struct row row = { node->key, node->name, node, node->rank, .child = tree_is_thread(node) };

	if (list->sort == TREE_THREADS)
		row.rank = node->live;
	else if (list->sort == TREE_LOAD)
		row.rank = node->exited ? -1 : node->load;
	return row;
}

static bool is_open(const struct tree *tree, uint64_t key)
{
	return tree->all_open != ids_contain(&tree->toggled, pid_in(key));
}

static void add_process(struct tree *tree, struct row row)
{
	const struct node *process = row.item;
	struct list *list = &tree->list;
	const bool admitted = list_admits(list, row.label);
	row_list threads = { 0 };

	/* A filter also finds the threads of a process that is folded. */
	if (process->threads > 1 && (!admitted || is_open(tree, row.key)))
		for (size_t i = 1; i <= process->threads; i++)
			if (admitted || list_admits(list, process[i].name))
				*VEC_PUSH(threads) = row_of(list, &process[i]);
	table_sort(list, &threads);
	if (admitted || threads.len)
		list_add(list, row);
	VEC_EACH(thread, threads) {
		thread->last_child = thread == &threads.at[threads.len - 1];
		list_add(list, *thread);
	}
	VEC_FREE(threads);
}

void tree_fill(struct tree *tree, const node_list *nodes)
{
	row_list processes = { 0 };

	VEC_EACH(node, *nodes)
		if (!tree_is_thread(node))
			*VEC_PUSH(processes) = row_of(&tree->list, node);
	table_sort(&tree->list, &processes);
	tree->list.rows.len = 0;
	VEC_EACH(process, processes)
		add_process(tree, *process);
	VEC_FREE(processes);
}

void tree_draw_row(struct cells *cells, const struct tree *tree, const struct row *row)
{
	const struct glyphs *glyphs = cells->line.theme->glyphs;
	const struct node *node = row->item;
	const char *fold = is_open(tree, row->key) ? glyphs->unfolded : glyphs->folded;
	const enum ink ink = row->child ? INK_CODE : INK_STRONG;
	const bool current = node->state && !tree->ended;
	char percent[32] = "-";

	pen_right(&cells->at[TREE_ID], row->child ? INK_DIM : INK_TEXT,
		  number_plain((uint32_t)node->id).text);
	pen_format(&cells->at[TREE_NAME], INK_DIM, "%s ", node->threads > 1 ? fold : " ");
	table_branch(&cells->at[TREE_NAME], row);
	pen_text(&cells->at[TREE_NAME], node->exited ? INK_DIM : ink, node->name);
	if (node->exited) {
		pen_right(&cells->at[TREE_LOAD], INK_DIM, "exited");
		return;
	}
	if (current) {
		TEXT_FORMAT(percent, "%.*f", node->load < 10, 100 * node->load);
		pen_format(&cells->at[TREE_STATE], node->state == 'R' ? INK_OPEN : INK_DIM, "%c",
			   node->state);
	}
	pen_right(&cells->at[TREE_LOAD], current && node->load > 0 ? INK_STRONG : INK_DIM, percent);
	if (current && node->cpu >= 0)
		pen_right(&cells->at[TREE_CPU], INK_DIM, number_plain((uint64_t)node->cpu).text);
	if (!row->child && !tree->ended)
		draw_count(cells->at[TREE_THREADS], node->live);
}

bool tree_act(struct tree *tree, int action)
{
	const uint64_t key = tree->list.selected;

	if (action == ACTION_THREADS) {
		tree->all_open = !tree->all_open;
		tree->toggled.len = 0;
	} else if (action != ACTION_ENTER &&
		   action != (is_open(tree, key) ? ACTION_LEFT : ACTION_RIGHT)) {
		return false;
	} else if (ids_contain(&tree->toggled, pid_in(key))) {
		ids_remove(&tree->toggled, pid_in(key));
	} else {
		ids_add(&tree->toggled, pid_in(key));
	}
	list_select(&tree->list, key >> THREAD_BITS << THREAD_BITS);
	return true;
}
