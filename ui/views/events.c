/* The Events view: a row per event, with its sibling tracepoints and its CPUs below it. */
#include <sys/param.h>

#include "base/ids.h"
#include "base/text.h"
#include "model/metric.h"
#include "ui/siblings.h"
#include "ui/views/origin.h"
#include "ui/views/split/splits.h"
#include "ui/widgets/amount.h"
#include "ui/widgets/chart.h"
#include "ui/widgets/table.h"

enum {
	NAME,
	KIND,
	TOTAL,
	RATE,
	IN_WINDOW,
	WHOLE,
	SHARE,
	HISTORY,
	REMARK,
	COLUMNS
};

static const struct column columns[COLUMNS] = {
	[NAME] = { "EVENT", 16, 0, ORDER_KEY, true, 0 },
	[KIND] = { "KIND", 4, 4, ORDER_NONE, true, 0 },
	[TOTAL] = { "TOTAL", 11, 0, ORDER_RANK, false, 0 },
	[RATE] = { "RATE/s", 9, 1, ORDER_RANK, false, 0 },
	[IN_WINDOW] = { "IN WINDOW", 10, 2, ORDER_RANK, false, 0 },
	[WHOLE] = { "WHOLE RUN", 11, 2, ORDER_RANK, false, 0 },
	[SHARE] = { "SHARE", 6, 2, ORDER_RANK, false, 0 },
	[HISTORY] = { "HISTORY", 10, 3, ORDER_NONE, true, HISTORY_LENGTH - 10 },
	[REMARK] = { "NOTE", 26, 5, ORDER_NONE, true, 0 },
};

enum {
	WIDE = 120, /* from here on, figures get more room */
	CPU_LABEL_WIDTH = sizeof("    CPU 999 since 00:00:00") - 1,
	NAME_MOST = 30,
	NAME_MOST_WIDE = 48,
};

struct events {
	struct list list;
	id_set split;  /* the events that are shown by CPU */
	size_t shared; /* ui->event as this view left it */
	bool has_cpus; /* the selected event is already counted by CPU */
};

/* One draw's worth of what the rows need. */
struct frame {
	struct events *view;
	const struct difference *totals;
	struct value *values; /* by event id */
};

/* A key holds the event's id, and for one of its CPUs the cell plus one. */
static uint64_t key_of(size_t id, size_t cell_or_none)
{
	return (uint64_t)id << 32 | cell_or_none;
}

static size_t id_in(uint64_t key)
{
	return (size_t)(key >> 32);
}

static double rate_of(const struct model *model, const struct model_event *event,
		      struct value value)
{
	return status_has_value(value.status) ? model_rate(model, event, value.number, SPAN_REFRESH)
					      : -1;
}

/* The percentage of the whole run's count that fell inside --in; negative if there is none. */
static double share_of(const struct difference *totals, const struct model_event *event,
		       struct value inside)
{
	struct value whole;

	if (!difference_whole(totals, event, &whole) || !whole.number)
		return -1;
	return 100 * (double)inside.number / (double)whole.number;
}

static struct row row_of(const struct frame *frame, const struct model_event *event)
{
	const struct model *model = frame->totals->model;
	const size_t id = (size_t)(event - model->events.at), sort = frame->view->list.sort;
	struct row row = { .key = key_of(id, 0), .label = event->info.name, .item = event };
	struct value whole;

	if (!status_has_value(frame->values[id].status))
		row.rank = -2;
	else if (sort == WHOLE)
		row.rank =
			difference_whole(frame->totals, event, &whole) ? (double)whole.number : -1;
	else if (sort == SHARE)
		row.rank = share_of(frame->totals, event, frame->values[id]);
	else if (sort == RATE)
		row.rank = rate_of(model, event, model_value(event, SPAN_REFRESH));
	else
		row.rank = (double)(sort == IN_WINDOW ? event->in_window.number
						      : frame->values[id].number);
	return row;
}

static void add_with_cpus(const struct frame *frame, struct row row)
{
	const struct model *model = frame->totals->model;
	struct list *list = &frame->view->list;
	const struct model_event *twin;

	list_add(list, row);
	if (!ids_contain(&frame->view->split, (int32_t)id_in(row.key)))
		return;
	twin = model_by_cpu(model, row.item);
	for (size_t cell = 0; twin && cell < twin->cells.len; cell++)
		if (model_cell_exists(model, twin, cell))
			list_add(list, (struct row){ .key = key_of(id_in(row.key), cell + 1),
						     .item = twin });
}

static void add_family(const struct frame *frame, struct row parent)
{
	const struct model *model = frame->totals->model;
	row_list children = { 0 };

	if (((const struct model_event *)parent.item)->info.kind == EVENT_SOFTWARE)
		VEC_EACH(event, model->events)
			if (model_is_listed(event) &&
			    siblings_parent(model, event) == parent.item &&
			    list_admits(&frame->view->list, event->info.name))
				*VEC_PUSH(children) = row_of(frame, event);
	if (children.len || list_admits(&frame->view->list, parent.label))
		add_with_cpus(frame, parent);
	VEC_EACH(child, children) {
		child->child = true;
		child->last_child = child == &children.at[children.len - 1];
		add_with_cpus(frame, *child);
	}
	VEC_FREE(children);
}

static void fill(const struct frame *frame)
{
	const struct model *model = frame->totals->model;
	row_list parents = { 0 };

	frame->view->list.rows.len = 0;
	VEC_EACH(event, model->events)
		if (model_is_listed(event) && !siblings_parent(model, event))
			*VEC_PUSH(parents) = row_of(frame, event);
	table_sort(&frame->view->list, &parents);
	VEC_EACH(parent, parents)
		add_family(frame, *parent);
	VEC_FREE(parents);
}

/* Marks a number that is anything but a whole count from perf. */
static const char *name_suffix(const struct model_event *event)
{
	if (event->info.status == STATUS_USER_ONLY)
		return " user-only";
	if (event->info.source == SOURCE_PROC)
		return " from /proc";
	return event->info.source == SOURCE_SWITCH_RECORDS ? " from records" : "";
}

static void size_columns(struct list *list, const struct model *model, struct area area)
{
	struct column *name = &list->columns[NAME];
	const bool wide = area.width >= WIDE;

	VEC_EACH(row, list->rows) {
		const struct model_event *event = row->item;
		const int width = !row->label ? CPU_LABEL_WIDTH
					      : text_cells(area.theme, event->info.name) +
							(row->child ? 2 : 0) +
							text_cells(area.theme, name_suffix(event));

		name->width = MAX(name->width, MIN(width, wide ? NAME_MOST_WIDE : NAME_MOST));
	}
	for (size_t i = TOTAL; wide && i <= WHOLE; i++)
		list->columns[i].width += 4;
	if (model->run.narrowed)
		list->columns[TOTAL].title = "INSIDE";
	else
		list->columns[WHOLE].width = list->columns[SHARE].width = 0;
	if (!model->gate.depth && model->windows.rows.len == model->windows.kernel_rows)
		list->columns[IN_WINDOW].width = 0;
	else if (!model->gate.depth)
		list->columns[IN_WINDOW].title = "LAST WIN";
	if (area.width < WIDE - 10)
		list->columns[REMARK].width = 0;
}

static bool draw_sibling_sum(struct pen pen, const struct frame *frame, const struct row *row)
{
	const struct model_event *parent = siblings_parent(frame->totals->model, row->item);
	struct sibling_sum sum;
	char text[64] = "= equal";

	if (row->child && siblings_are_unlike(frame->totals->model, parent, row->item))
		return pen_whole(&pen, INK_DIM, "not comparable; see 4") ||
		       pen_whole(&pen, INK_DIM, "unlike");
	if (!row->last_child || !siblings_sum(frame->totals, parent, &sum))
		return false;
	if (sum.extra)
		TEXT_FORMAT(text, "%s%s %s", sum.extra > 0 ? "+" : "",
			    amount_count((uint64_t)llabs(sum.extra), pen_room(&pen) - 7).text,
			    sum.extra > 0 ? "extra" : "fewer");
	if (!pen_whole(&pen, sum.extra ? INK_WARNING : INK_GOOD, text))
		pen_format(&pen, INK_WARNING, "%s%s", sum.extra > 0 ? "+" : "-",
			   number_short((double)llabs(sum.extra)).text);
	if (sum.siblings > 1)
		pen_whole(&pen, INK_DIM, ", as a sum");
	return true;
}

static bool draw_metric(struct pen pen, const struct frame *frame, const struct row *row)
{
	const struct model *model = frame->totals->model;
	const struct model_event *event = row->item;
	const uint64_t start_ns = MAX(difference_start_ns(frame->totals, event), model->delay_ns);
	const uint64_t now_ns = MAX(model->spans[SPAN_RUN].to_ns, start_ns);
	const struct metric_basis basis = { model, frame->values, now_ns - start_ns };
	struct metric metric;
	char text[96];

	if (!metric_compute(&basis, id_in(row->key), &metric) || !metric.tag)
		return false;
	/* Its metric would be the number of CPUs, however little they do. */
	if (model_includes_idle(model, event))
		return pen_whole(&pen, INK_DIM, "busy and idle time alike") ||
		       pen_whole(&pen, INK_DIM, "includes idle");
	TEXT_FORMAT(text, "%.*f%s %s", metric.decimals, metric.value, metric.percent ? "%" : "",
		    metric.unit);
	if (pen_whole(&pen, INK_CODE, text))
		return true;
	TEXT_FORMAT(text, "%.2f%s %s", metric.value, metric.percent ? "%" : "", metric.tag);
	return pen_whole(&pen, INK_CODE, text);
}

static void draw_figures(struct cells *cells, const struct model *model,
			 const struct model_event *event, struct value total, struct value latest)
{
	draw_amount(cells->at[TOTAL], &event->info, total.number, total.status);
	draw_rate(cells->at[RATE], &event->info, rate_of(model, event, latest));
}

static void draw_whole(struct cells *cells, const struct difference *totals,
		       const struct model_event *event, struct value inside)
{
	const double share = share_of(totals, event, inside);
	struct number text = { "-" };
	struct value whole;

	if (difference_whole(totals, event, &whole))
		draw_amount(cells->at[WHOLE], &event->info, whole.number, whole.status);
	else
		pen_right(&cells->at[WHOLE], INK_DIM, text.text);
	if (share >= 0)
		text = number_share(inside.number, whole.number);
	pen_right(&cells->at[SHARE], share > 0 ? INK_TEXT : INK_DIM, text.text);
}

static void draw_reason(struct cells *cells, const struct model *model,
			const struct model_event *event, enum status status)
{
	struct pen pen = cells->at[TOTAL];

	pen.end = cells->line.end;
	pen_text(&pen, status == STATUS_GATED ? INK_DIM : INK_WARNING, status_name(status));
	if (pen_room(&pen) > 8)
		pen_format(&pen, INK_DIM, ": %s", model_note(model, event).text);
}

static void draw_event(struct cells cells, const struct frame *frame, const struct row *row)
{
	const struct model *model = frame->totals->model;
	const struct model_event *event = row->item;
	const struct value total = frame->values[id_in(row->key)];
	const bool traced = event->info.kind == EVENT_TRACEPOINT;
	/* Without a column of its own, a remark takes the place of the history. */
	const bool shared = !pen_room(&cells.at[REMARK]);
	const struct pen remark = cells.at[shared ? HISTORY : REMARK];
	bool remarked;

	table_branch(&cells.at[NAME], row);
	pen_right(&cells.at[NAME], INK_WARNING, name_suffix(event));
	pen_text(&cells.at[NAME], traced ? INK_TRACEPOINT : INK_STRONG, event->info.name);
	pen_text(&cells.at[KIND], INK_DIM, event_kind_tag(event->info.kind));
	if (!status_has_value(total.status)) {
		draw_reason(&cells, model, event, total.status);
		return;
	}
	draw_figures(&cells, model, event, total, model_value(event, SPAN_REFRESH));
	draw_whole(&cells, frame->totals, event, total);
	draw_window_value(cells.at[IN_WINDOW], &event->info, event->in_window);
	remarked = draw_sibling_sum(remark, frame, row) ||
		   (!(shared && event->info.nanoseconds) && draw_metric(remark, frame, row));
	if (!shared || !remarked)
		chart_sparkline(cells.at[HISTORY], traced ? INK_TRACEPOINT : INK_CHART,
				(struct series){ event->history, event->history_length });
}

static void draw_cpu(struct cells cells, const struct frame *frame, const struct row *row)
{
	const struct model *model = frame->totals->model;
	const struct model_event *twin = row->item;
	const size_t cell = (uint32_t)row->key - 1;
	const struct value total = difference_cell_value(frame->totals, twin, cell);

	pen_format(&cells.at[NAME], INK_CODE, "    CPU %d",
		   model->slots.at[twin->info.slot_first + cell].cpu);
	if (twin->info.role == ROLE_SPLIT)
		pen_format(&cells.at[NAME], INK_DIM, " since %s",
			   amount_clock(difference_start_ns(frame->totals, twin)).text);
	if (!status_has_value(total.status)) {
		draw_reason(&cells, model, twin, total.status);
		return;
	}
	draw_figures(&cells, model, twin, total, model_cell_value(twin, cell, SPAN_REFRESH));
	chart_bar(cells.at[HISTORY], INK_CODE, (double)total.number,
		  (double)frame->values[twin - model->events.at].number);
}

/* The table gets the lines that it needs, as long as the origin keeps its own. */
static int table_height(const struct list *list, int height)
{
	if (height < ORIGIN_LINES + 5)
		return height;
	return MIN(MAX((int)list->rows.len, 1) + 1, height - MAX(ORIGIN_LINES, height / 3));
}

static void draw(struct ui *ui, void *state, const struct model *model, struct area area)
{
	struct events *view = state;
	struct list *list = &view->list;
	const struct frame frame = { view, &ui->totals,
				     alloc_array(model->events.len + 1, sizeof(struct value)) };

	for (size_t id = 0; id < model->events.len; id++)
		frame.values[id] = difference_value(frame.totals, &model->events.at[id]);
	if (ui->event != view->shared)
		list_select(list, key_of(ui->event, 0));
	table_define(list, columns, COLUMNS);
	fill(&frame);
	size_columns(list, model, area);
	table_settle(list, area_take_top(&area, table_height(list, area.height)));
	for (int line = 0; list_row(list, line); line++) {
		const struct row *row = list_row(list, line);

		(row->label ? draw_event : draw_cpu)(table_cells(list, line), &frame, row);
	}
	if (list_current(list)) {
		const struct model_event *event = &model->events.at[id_in(list->selected)];

		list->chosen = true;
		ui->event = view->shared = id_in(list->selected);
		ui->topic = event->info;
		view->has_cpus = model_by_cpu(model, event) != NULL;
		origin_draw(ui, model, event, area);
	} else {
		area_prose(&area, INK_DIM,
			   *list->filter      ? " No event matches."
			   : ui_is_replay(ui) ? " No event was counted at this time."
					      : " Press a to add an event.");
	}
	free(frame.values);
}

static void show_cpus(struct ui *ui, struct events *view, bool shown)
{
	struct error error = { 0 };

	if (!shown) {
		ids_remove(&view->split, (int32_t)ui->event);
		list_select(&view->list, key_of(ui->event, 0));
	} else if (ui->topic.status == STATUS_UNSUPPORTED || ui->topic.status == STATUS_DENIED) {
		ui_notify(ui, INK_WARNING, "It has no count to break down.");
	} else if (ui->topic.source == SOURCE_PROC) {
		ui_notify(ui, INK_WARNING, "/proc does not break its counts down by CPU.");
	} else if (!view->has_cpus && ui_is_replay(ui)) {
		ui_notify(ui, INK_WARNING,
			  "Up to here it was not counted by CPU, as -a or -C would have it.");
	} else if (!view->has_cpus && (ui->ended || ui->paused)) {
		ui_notify(ui, INK_WARNING, "It was not counted by CPU before the %s.",
			  ui->ended ? "run ended" : "display was paused");
	} else if (!view->has_cpus && ui->host->split_event(ui->host->context, ui->event, &error)) {
		ui_complain(ui, &error);
	} else {
		ids_add(&view->split, (int32_t)ui->event);
	}
}

static void open_keys(struct ui *ui)
{
	struct split_scope scope = { .kind = SCOPE_EVENT, .id = ui->event };

	TEXT_COPY(scope.name, ui->topic.name);
	splits_open(ui, &scope);
}

static bool act(struct ui *ui, void *state, int action)
{
	struct events *view = state;
	const bool split = ids_contain(&view->split, (int32_t)ui->event);

	if (!list_current(&view->list))
		return false;
	if (action == ACTION_ENTER)
		ui_act(ui, VIEW_EXPLAIN);
	else if (action == ACTION_SPLIT)
		open_keys(ui);
	else if (action == ACTION_REMOVE)
		ui_remove_event(ui, ui->event, ui->topic.name);
	else if (action == ACTION_CPUS || action == (split ? ACTION_LEFT : ACTION_RIGHT))
		show_cpus(ui, view, !split);
	else
		return false;
	return true;
}

static void release(void *state)
{
	VEC_FREE(((struct events *)state)->split);
}

const struct view events_view = {
	.name = "Events",
	.state_size = sizeof(struct events),
	.list = ui_first_list,
	.draw = draw,
	.act = act,
	.release = release,
};
