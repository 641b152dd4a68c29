/* The Tasks view: a top of processes, which open into their threads. */
#include "ui/views/tasks.h"

#include "ui/ui.h"

struct tasks {
	struct task_tree tree;
	bool started, by_task, rates;
};

static void draw(struct ui *ui, void *state, const struct model *model, struct area area)
{
	struct tasks *view = state;
	/* Counters on threads give no state and no load, and miss the threads that start later. */
	const struct task_request request = { TASKS_FROM_ENGINE | TASKS_FROM_PROC, TASKS_TREE,
					      .span = view->rates ? SPAN_REFRESH : SPAN_RUN,
					      .baseline = &ui->baseline };
	struct task_query query = task_query_make(model, request);
	const bool by_task = query.source == TASKS_FROM_ENGINE;

	if (!view->started || view->by_task != by_task) {
		view->started = true;
		view->by_task = by_task;
		view->tree.all_open = model->run.kind <= TARGET_THREADS;
		/* Of a program, the question is who counted most; of a machine, who is busy now. */
		view->tree.list.sort =
			view->by_task && view->tree.all_open ? TREE_COLUMNS : TREE_LOAD;
	}
	view->tree.ended = model->ended;
	if (view->by_task)
		tasks_draw_counted(&view->tree, &query, area);
	else
		tasks_draw_scanned(&view->tree, &query, area);
	task_query_free(&query);
}

static bool act(struct ui *ui, void *state, int action)
{
	struct tasks *view = state;

	if (action == ACTION_RATES && !view->by_task)
		ui_notify(ui, INK_WARNING,
			  "The figures from /proc have their rates beside them, on a wide screen.");
	else if (action == ACTION_RATES)
		view->rates = !view->rates;
	else if (view->by_task && (action == ACTION_SORT_LEFT || action == ACTION_SORT_RIGHT))
		table_shift_sort(&view->tree.list, action == ACTION_SORT_LEFT ? -1 : 1, true);
	else
		return task_tree_act(&view->tree, action);
	return true;
}

static void release(void *state)
{
	VEC_FREE(((struct tasks *)state)->tree.toggled);
}

const struct view tasks_view = {
	.name = "Tasks",
	.state_size = sizeof(struct tasks),
	.list = ui_first_list,
	.draw = draw,
	.act = act,
	.release = release,
};
