/* The Tasks view from the task counts: exact counts of each event, however briefly a task lived. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "ui/views/tasks.h"
#include "ui/widgets/amount.h"

enum {
	EVENTS_MOST = COLUMNS_MAX - TREE_COLUMNS,
	EVENTS_FAVOURED = 3, /* these keep their columns at the expense of the tree's own */
	FIGURE_WIDTH = 10,
	TITLE_MOST = 24,
};

/* One draw's worth of what the rows need. */
struct frame {
	const struct model *model, *baseline;
	enum span span;
	struct {
		const struct model_event *event;
		struct value total;
	} shown[EVENTS_MOST];
	size_t events, not_by_task;
};

/* What the reset took off a row. Whatever was folded since then is now in the remainder. */
static uint64_t before_reset(const struct task_count_set *set,
			     const struct task_count_set *baseline,
			     const struct task_count *task_count, size_t column)
{
	const size_t position =
		task_count->tid ? (size_t)(task_count - set->rows.at) : TASK_COUNT_REMAINDER;
	uint64_t sum = 0;

	if (position < baseline->rows.len &&
	    baseline->rows.at[position].serial == task_count->serial)
		sum = task_count_cell(&baseline->rows.at[position], column).spans[SPAN_RUN];
	if (task_count->tid || set->folded == baseline->folded)
		return sum;
	for (size_t i = 0; i < baseline->rows.len; i++)
		if (baseline->rows.at[i].serial != set->rows.at[i].serial)
			sum += task_count_cell(&baseline->rows.at[i], column).spans[SPAN_RUN];
	return sum;
}

/* A NULL `task_count` is a task that has counted nothing. */
static struct value value_of(const struct frame *frame, const struct task_count *task_count,
			     bool thread, size_t shown)
{
	const struct task_count_table *now = &frame->model->task_counts,
				      *then = &frame->baseline->task_counts;
	const struct model_event *event = frame->shown[shown].event;
	const struct value total = frame->shown[shown].total;
	uint64_t count =
		task_count
			? task_count_cell(task_count, event->task_count_column).spans[frame->span]
			: 0;

	if (count && frame->span == SPAN_RUN)
		count -= before_reset(thread ? &now->threads : &now->processes,
				      thread ? &then->threads : &then->processes, task_count,
				      event->task_count_column);
	return model_interpret(&event->info,
			       (struct count){ count, total.enabled_ns, total.running_ns });
}

/* A tracepoint goes without its system's name. */
static const char *title_of(const struct event_info *info)
{
	const char *colon = strchr(info->name, ':');

	return info->kind == EVENT_TRACEPOINT && colon ? colon + 1 : info->name;
}

/* A sibling tracepoint says much what its software event does, so it is the first to go. */
static bool repeats_another(const struct model *model, const struct model_event *event)
{
	const char *related = explain_related(event->info.canonical);

	return related && model_find(model, related);
}

/* The column that is sorted by is never dropped, so each event can be brought into view. */
static void define_columns(struct tree *tree, struct frame *frame, const struct theme *theme)
{
	struct column columns[EVENTS_MOST];
	size_t favoured = 0;
	struct list *list = &tree->list;

	VEC_EACH(event, frame->model->events) {
		const char *title = title_of(&event->info);

		if (!model_is_listed(event))
			continue;
		if (!event->by_task || frame->events == EVENTS_MOST) {
			frame->not_by_task += status_has_value(event->info.status) &&
					      event->info.kind != EVENT_TOOL;
			continue;
		}
		frame->shown[frame->events].event = event;
		frame->shown[frame->events].total = model_value(event, frame->span);
		columns[frame->events] = (struct column){
			.title = title,
			.width = MAX(FIGURE_WIDTH, MIN(text_cells(theme, title) + 1, TITLE_MOST)),
			.priority = repeats_another(frame->model, event) ? 8
				    : favoured++ < EVENTS_FAVOURED       ? 5
									 : 7,
			.order = ORDER_RANK,
		};
		frame->events++;
	}
	tree_define(tree, columns, frame->events);
	if (frame->events && list->sort >= list->column_count)
		list->sort = TREE_COLUMNS;
	list->columns[list->sort].priority = 0;
}

static struct node node_of(const struct task_count *task_count, uint64_t key)
{
	return (struct node){ key, task_count->comm, task_count, .id = task_count->tid,
			      .exited = task_count->exited };
}

static void add_counted(node_list *nodes, const struct model *model)
{
	const struct task_count_table *table = &model->task_counts;

	VEC_EACH(process, table->processes.rows)
		if (process->pid)
			*VEC_PUSH(*nodes) =
				node_of(process, tree_key(process->pid, process->serial, 0));
	VEC_EACH(thread, table->threads.rows) {
		const struct task *task = tasks_find(&model->tasks, thread->pid, thread->tid);
		struct node *node;

		if (task_counts_process_of(table, thread) == TASK_COUNT_REMAINDER)
			continue;
		node = VEC_PUSH(*nodes);
		*node = node_of(thread,
				tree_key(thread->pid, thread->process_serial, thread->serial));
		/* A thread that counted nothing has no last task count. */
		if (task && task->exited)
			node->exited |= task_count_is_zero(thread, SPAN_RUN);
		else if (task)
			tree_observe(node, task);
	}
}

/* Threads that have slept all along are known only to /proc. */
static void add_sleepers(node_list *nodes, const struct model *model)
{
	int32_t added = 0;

	VEC_EACH(task, model->tasks.threads) {
		const int32_t pid = task->sample.pid, tid = task->sample.tid;
		const struct task_count *process =
			task_counts_find(&model->task_counts.processes, pid, pid);
		struct node *node;

		if (task->exited || task_counts_find(&model->task_counts.threads, pid, tid))
			continue;
		if (!process && pid != added)
			*VEC_PUSH(*nodes) =
				(struct node){ tree_key(pid, 0, 0), task->sample.comm, .id = pid };
		added = pid;
		node = VEC_PUSH(*nodes);
		/* Serials count up from 1, so these keys count down. */
		*node = (struct node){ tree_key(pid, process ? process->serial : 0, ~(uint32_t)tid),
				       task->sample.comm, .id = tid };
		tree_observe(node, task);
	}
}

static int compare_keys(const void *first, const void *second)
{
	const struct node *a = first, *b = second;

	return (a->key > b->key) - (a->key < b->key);
}

static node_list gather(const struct frame *frame, size_t sort)
{
	node_list nodes = { 0 };
	struct node *process = NULL;

	add_counted(&nodes, frame->model);
	add_sleepers(&nodes, frame->model);
	VEC_SORT(nodes, compare_keys);
	VEC_EACH(node, nodes) {
		const bool thread = tree_is_thread(node);

		if (sort >= TREE_COLUMNS && sort < TREE_COLUMNS + frame->events)
			node->rank =
				(double)value_of(frame, node->item, thread, sort - TREE_COLUMNS)
					.number;
		if (!thread) {
			process = node;
			process->exited = true;
		} else if (process) {
			tree_adopt(process, node);
			/*
			 * Its main thread has counted nothing, and so was never named in a task
			 * count.
			 */
			if (!node->item && node->id == process->id)
				process->name = node->name;
		}
	}
	return nodes;
}

static void draw_figures(const struct cells *cells, const struct frame *frame,
			 const struct task_count *task_count, bool thread)
{
	for (size_t i = 0; i < frame->events; i++) {
		const struct model_event *event = frame->shown[i].event;
		const struct value value = value_of(frame, task_count, thread, i);
		const struct pen pen = cells->at[TREE_COLUMNS + i];

		if (frame->span == SPAN_RUN || !status_has_value(value.status))
			draw_amount(pen, &event->info, value.number, value.status);
		else
			draw_rate(pen, &event->info,
				  model_rate(frame->model, event, value.number, frame->span));
	}
}

static void draw_remainder(struct cells cells, const struct frame *frame)
{
	const struct task_count *remainder =
		task_counts_remainder(&frame->model->task_counts.processes);

	pen_format(&cells.at[TREE_NAME], INK_DIM, "  %s", remainder->comm);
	draw_figures(&cells, frame, remainder, false);
}

static void add_remark(struct pen *pen, enum ink ink, uint64_t count, const char *what)
{
	char text[96];

	TEXT_FORMAT(text, " %" PRIu64 " %s.", count, what);
	if (count)
		pen_whole(pen, ink, text);
}

static void draw_caption(struct pen pen, const struct frame *frame, const struct list *list)
{
	const struct task_count_table *task_counts = &frame->model->task_counts;
	size_t hidden = 0;

	for (size_t i = 0; i < frame->events; i++)
		hidden += !list->columns[TREE_COLUMNS + i].width;
	pen_format(&pen, INK_DIM, " %s: exact and gated%s.",
		   frame->span == SPAN_RUN ? "Totals" : "Per second",
		   frame->model->run.narrowed ? ", inside --in" : "");
	add_remark(&pen, INK_WARNING, task_counts->processes.folded,
		   "exited processes are in the remainder");
	add_remark(&pen, INK_WARNING, task_counts->threads.folded, "exited threads are not listed");
	add_remark(&pen, INK_WARNING, frame->events ? frame->not_by_task : 0,
		   "not counted by task");
	add_remark(&pen, INK_DIM, hidden, "more: sort with >");
	pen_whole(&pen, INK_DIM, " CPU% is from /proc.");
}

void tasks_draw_counted(struct tree *tree, const struct model *model, const struct model *baseline,
			bool rates, struct area area)
{
	struct frame frame = { model, baseline, .span = rates ? SPAN_REFRESH : SPAN_RUN };
	struct list *list = &tree->list;
	const struct pen caption = area_line(area_take_bottom(&area, area.height > 3), 0);
	node_list nodes;

	define_columns(tree, &frame, area.theme);
	nodes = gather(&frame, list->sort);
	tree_fill(tree, &nodes);
	/* The remainder follows the last row, and stays in sight when they scroll. */
	table_settle(list, area_take_top(&area, MIN((int)MAX(list->rows.len, 1) + 1,
						    area.height - (area.height > 3))));
	for (int line = 0; list_row(list, line); line++) {
		const struct row *row = list_row(list, line);
		struct cells cells = table_cells(list, line);

		tree_draw_row(&cells, tree, row);
		draw_figures(&cells, &frame, ((const struct node *)row->item)->item, row->child);
	}
	draw_remainder(table_cells_on(list, area_take_line(&area)), &frame);
	draw_caption(caption, &frame, list);
	VEC_FREE(nodes);
}
