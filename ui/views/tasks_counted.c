/* The Tasks view with the engine: exact counts of each event, however briefly a task lived. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "ui/siblings.h"
#include "ui/views/task_time.h"
#include "ui/views/tasks.h"
#include "ui/widgets/amount.h"

enum {
	FIRST_EVENT = TREE_COLUMNS + TASK_TIME_COLUMNS,
	EVENTS_MOST = COLUMNS_MAX - FIRST_EVENT,
	EVENTS_FAVOURED = 3, /* these keep their columns at the expense of the tree's own */
	FIGURE_WIDTH = 10,
	TITLE_MOST = 24,
};

/* One draw's worth of what the rows need. */
struct frame {
	const struct task_query *query;
	const struct model *model;
	enum span span;
	const struct model_event *shown[EVENTS_MOST];
	size_t events, not_by_task;
};

/* A tracepoint goes without its system's name. */
static const char *title_of(const struct event_info *info)
{
	const char *colon = strchr(info->name, ':');

	return info->kind == EVENT_TRACEPOINT && colon ? colon + 1 : info->name;
}

/* The column that is sorted by is never dropped, so each event can be brought into view. */
static void define_columns(struct task_tree *tree, struct frame *frame, const struct theme *theme)
{
	struct column columns[TASK_TIME_COLUMNS + EVENTS_MOST];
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
		frame->shown[frame->events] = event;
		columns[TASK_TIME_COLUMNS + frame->events] = (struct column){
			.title = title,
			.width = MAX(FIGURE_WIDTH, MIN(text_cells(theme, title) + 1, TITLE_MOST)),
			.priority = siblings_repeats_another(frame->model, event) ? 8
				    : favoured++ < EVENTS_FAVOURED                ? 5
										  : 7,
			.order = ORDER_RANK,
		};
		frame->events++;
	}
	task_time_define(columns, frame->model);
	task_tree_define(tree, columns, TASK_TIME_COLUMNS + frame->events);
	if (list->sort >= list->column_count || !list->columns[list->sort].width)
		list->sort = frame->events ? FIRST_EVENT : TREE_LOAD;
	list->columns[list->sort].priority = 0;
}

static double rank_of(const void *context, const struct task_entry *task, size_t column)
{
	const struct frame *frame = context;
	const size_t shown = column - FIRST_EVENT;

	if (column < FIRST_EVENT)
		return task_time_rank(frame->query, task, column - TREE_COLUMNS);
	if (shown >= frame->events)
		return 0;
	return (double)task_query_value(frame->query, task, frame->shown[shown]).value.number;
}

static void draw_figures(const struct cells *cells, const struct frame *frame,
			 const struct task_entry *task)
{
	for (size_t i = 0; i < frame->events; i++) {
		const struct model_event *event = frame->shown[i];
		const struct value value = task_query_value(frame->query, task, event).value;
		const struct pen pen = cells->at[FIRST_EVENT + i];

		if (frame->span == SPAN_RUN || !status_has_value(value.status))
			draw_amount(pen, &event->info, value.number, value.status);
		else
			draw_rate(pen, &event->info,
				  model_rate(frame->model, event, value.number, frame->span));
	}
}

static void draw_remainder(struct cells cells, const struct frame *frame)
{
	pen_format(&cells.at[TREE_NAME], INK_DIM, "  %s", frame->query->remainder.name);
	draw_figures(&cells, frame, &frame->query->remainder);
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
	size_t hidden = 0;

	for (size_t i = 0; i < frame->events; i++)
		hidden += !list->columns[FIRST_EVENT + i].width;
	pen_format(&pen, INK_DIM, " %s: exact and gated%s.",
		   frame->span == SPAN_RUN ? "Totals" : "Per second",
		   frame->model->run.narrowed ? ", inside --in" : "");
	task_time_draw_since(&pen, frame->model);
	add_remark(&pen, INK_WARNING, frame->query->folded_processes,
		   "exited processes are in the remainder");
	add_remark(&pen, INK_WARNING, frame->query->folded_threads,
		   "exited threads are not listed");
	add_remark(&pen, INK_WARNING, frame->events ? frame->not_by_task : 0,
		   "not counted by task");
	add_remark(&pen, INK_DIM, hidden, "more: sort with >");
	pen_whole(&pen, INK_DIM, " CPU% is from /proc.");
}

void tasks_draw_counted(struct task_tree *tree, const struct task_query *query, struct area area)
{
	struct frame frame = { query, query->difference.model, .span = query->request.span };
	struct list *list = &tree->list;
	const struct pen caption = area_line(area_take_bottom(&area, area.height > 3), 0);

	define_columns(tree, &frame, area.theme);
	task_tree_fill(tree, query, (struct task_ranker){ rank_of, &frame });
	/* The remainder follows the last row, and stays in sight when they scroll. */
	table_settle(list, area_take_top(&area, MIN((int)MAX(list->rows.len, 1) + 1,
						    area.height - (area.height > 3))));
	for (int line = 0; list_row(list, line); line++) {
		const struct row *row = list_row(list, line);
		struct cells cells = table_cells(list, line);

		task_tree_draw_row(&cells, tree, row);
		task_time_draw(&cells.at[TREE_COLUMNS], query, row->item);
		draw_figures(&cells, &frame, row->item);
	}
	draw_remainder(table_cells_on(list, area_take_line(&area)), &frame);
	draw_caption(caption, &frame, list);
}
