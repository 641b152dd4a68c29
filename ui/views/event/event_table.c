#include "ui/views/event/event_table.h"

#include <math.h>
#include <sys/param.h>

#include "base/text.h"
#include "explain/explain.h"
#include "model/task/task_leaders.h"
#include "ui/views/event/event_remarks.h"
#include "ui/views/task/task_words.h"
#include "ui/widgets/amount.h"
#include "ui/widgets/chart.h"
#include "ui/widgets/table.h"

enum {
	NAME = EVENT_COLUMN_NAME,
	KIND = EVENT_COLUMN_KIND,
	TOTAL = EVENT_COLUMN_TOTAL,
	RATE = EVENT_COLUMN_RATE,
	IN_WINDOW = EVENT_COLUMN_IN_WINDOW,
	MEAN = EVENT_COLUMN_MEAN,
	WHOLE = EVENT_COLUMN_WHOLE,
	SHARE = EVENT_COLUMN_SHARE,
	HISTORY = EVENT_COLUMN_HISTORY,
	MOSTLY = EVENT_COLUMN_MOSTLY,
	REMARK = EVENT_COLUMN_REMARK,
};

enum {
	WIDE = 120, /* from here on, names get more room */
	CPU_LABEL_WIDTH = sizeof("    CPU 999 since 00:00:00") - 1,
	NAME_MOST = 31,
	NAME_MOST_WIDE = 48,
	LEADERS = 4,
};

static const struct column columns[EVENT_COLUMNS] = {
	[NAME] = { "EVENT", 16, 0, ORDER_KEY, true, 0 },
	[KIND] = { "KIND", 4, 5, ORDER_NONE, true, 0 },
	[TOTAL] = { "TOTAL", 11, 4, ORDER_RANK, false, 0 },
	[RATE] = { "RATE/s", 9, 0, ORDER_RANK, false, 0 },
	[IN_WINDOW] = { "IN WINDOW", 10, 2, ORDER_RANK, false, 0 },
	[MEAN] = { "MEAN", 9, 1, ORDER_RANK, false, 0 },
	[WHOLE] = { "WHOLE RUN", 11, 2, ORDER_RANK, false, 0 },
	[SHARE] = { "SHARE", 6, 2, ORDER_RANK, false, 0 },
	[HISTORY] = { " HISTORY", 11, 3, ORDER_NONE, true, 0 },
	[MOSTLY] = { "MOSTLY", 17, 2, ORDER_NONE, true, 0 },
	[REMARK] = { "NOTE", 26, 6, ORDER_NONE, true, 0 },
};

void event_table_define(struct event_rows *rows)
{
	table_define(&rows->list, columns, EVENT_COLUMNS);
}

/* The load knows nothing of a gate, a focus or single CPUs. */
bool event_table_shows_busy_time(const struct event_rows *rows, const struct model_event *event)
{
	const struct model *model = rows->totals->model;

	return model_includes_idle(model, event) && model->run.kind == TARGET_SYSTEM &&
	       model->load.known && !model->ended && !rows->gated && !model->focus.window &&
	       !task_match_is_set(&model->focus.tasks) &&
	       status_has_value(model_value(event, SPAN_REFRESH).status) &&
	       !ids_contain(&rows->by_cpu, (int32_t)(event - model->events.at));
}

/* Marks a number that is anything but a whole count from perf. */
static const char *name_suffix(const struct event_rows *rows, const struct model_event *event)
{
	if (!status_has_value(event->info.status))
		return "";
	if (event->info.status == STATUS_USER_ONLY)
		return " user-only";
	if (model_takes_turns(event))
		return " in turns";
	if (event_table_shows_busy_time(rows, event))
		return " busy";
	if (event->info.source == SOURCE_PROC)
		return " from /proc";
	return event->info.source == SOURCE_SWITCH_RECORDS ? " from records" : "";
}

static int name_width(const struct event_rows *rows, struct area area)
{
	int most = columns[NAME].width;

	VEC_EACH(row, rows->list.rows) {
		const struct model_event *event = row->item;

		if (event_row_kind(row->key) == ROW_OF_CPU)
			most = MAX(most, CPU_LABEL_WIDTH);
		else if (event_row_kind(row->key) == ROW_OF_EVENT)
			most = MAX(most, (row->child ? 2 : 0) + text_cells(area.theme, row->label) +
						 text_cells(area.theme, name_suffix(rows, event)));
	}
	return MIN(most, area.width >= WIDE ? NAME_MOST_WIDE : NAME_MOST);
}

/* A column for remarks would stand empty on most screens, whose only ones are about siblings. */
static bool has_metrics(const struct event_rows *rows)
{
	VEC_EACH(row, rows->list.rows) {
		const struct model_event *event = row->item;

		if (status_has_value(event->info.status) && event->info.kind != EVENT_TRACEPOINT &&
		    (event->info.kind != EVENT_SOFTWARE || event->info.nanoseconds) &&
		    !event_table_shows_busy_time(rows, event))
			return true;
	}
	return false;
}

/* A column that no event has a figure for is left out. */
static void hide_empty_columns(struct event_rows *rows, const struct task_groups *groups)
{
	const struct model *model = rows->totals->model;
	struct column *at = rows->list.columns;
	bool in_window = false, whole = false, by_task = false;

	VEC_EACH(event, model->events) {
		in_window |= !event->in_window.absent;
		whole |= event->has_whole;
		by_task |= task_query_has_event(&groups->query, event);
	}
	if (!in_window ||
	    (!model->gate.depth && model->windows.rows.len == model->windows.kernel_rows))
		at[IN_WINDOW].width = 0;
	if (!model->run.narrowed || !whole)
		at[WHOLE].width = at[SHARE].width = 0;
	if (!model->focus.window)
		at[MEAN].width = 0;
	if (model->focus.window || (!by_task && focus_is_set(&model->focus)))
		at[MOSTLY].width = 0;
}

static void size_columns(struct event_rows *rows, const struct task_groups *groups, bool by_totals,
			 struct area area)
{
	const struct model *model = rows->totals->model;
	struct column *at = rows->list.columns;

	at[NAME].width = name_width(rows, area);
	for (size_t i = TOTAL; area.width >= WIDE + 30 && i <= WHOLE; i++)
		at[i].width += 3;
	hide_empty_columns(rows, groups);
	const bool windowed = at[IN_WINDOW].width && !rows->resumed;

	if (model->run.narrowed || model->focus.window)
		at[TOTAL].title = "INSIDE";
	if (model->ended)
		at[RATE].title = "AVG/s";
	if (!model->gate.depth)
		at[IN_WINDOW].title = "LAST WIN";
	if (rows->resumed)
		at[IN_WINDOW].priority = 6;
	if (model->focus.window && area.width < WIDE) {
		at[TOTAL].width = at[MEAN].width;
		at[RATE].width--;
		at[WHOLE].priority = 4;
	}
	if (area.width < WIDE - 10 || !has_metrics(rows))
		at[REMARK].width = 0;
	if (by_totals || windowed || rows->list.sort == TOTAL) {
		at[TOTAL].priority = 0;
		at[RATE].priority = 1;
		at[KIND].priority = 4;
		at[MOSTLY].priority = 5;
	}
	if (model->ended && !windowed && !model->run.narrowed && !model->focus.window) {
		at[HISTORY].priority = 5;
		at[MOSTLY].priority = 3;
	}
	/* What is left over goes to the history and the names of leaders alike. */
	at[HISTORY].growth = MAX((area.width - 100) * 3 / 5, rows->gated && !model->ended ? 20 : 0);
	if (!at[MOSTLY].width)
		at[HISTORY].growth = area.width / 2;
	at[MOSTLY].growth = area.width;
}

static void draw_figures(struct cells *cells, const struct difference *totals,
			 const struct model_event *event, struct value total, struct value latest)
{
	draw_amount(cells->at[TOTAL], &event->info, total.number, total.status);
	draw_rate(cells->at[RATE], &event->info, event_rate(totals, event, total, latest));
}

static void draw_mean(struct pen pen, const struct event_info *info, double mean,
		      enum status status)
{
	struct number text = { "<0.01" };

	if (mean < 0)
		return;
	if (info->nanoseconds || info->scale > 0 || status == STATUS_SCALED || mean >= 1e5) {
		draw_amount(pen, info, (uint64_t)llround(mean), status);
		return;
	}
	if (mean == 0 || mean >= 0.005)
		TEXT_FORMAT(text.text, "%.2f", mean);
	pen_right(&pen, mean > 0 ? INK_TEXT : INK_DIM, text.text);
}

static void draw_history(struct pen pen, enum ink ink, const struct series series)
{
	pen_take(&pen, 1);
	chart_sparkline(pen, ink, &series);
}

static void draw_whole(struct cells *cells, const struct difference *totals,
		       const struct model_event *event, struct value inside)
{
	const double share = event_share(totals, event, inside);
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
	struct pen pen = cells->at[pen_room(&cells->at[TOTAL]) ? TOTAL : RATE];

	pen.end = cells->line.end;
	pen_text(&pen, status == STATUS_GATED ? INK_DIM : INK_WARNING, status_name(status));
	if (pen_room(&pen) > 8)
		pen_format(&pen, INK_DIM, ": %s",
			   note_in_brief(model_note(model, event).text, pen_room(&pen) - 2).text);
}

static void draw_cpu(struct cells cells, const struct event_rows *rows, const struct row *row)
{
	const struct model *model = rows->totals->model;
	const struct model_event *twin = row->item;
	const size_t cell = event_row_cell(row->key);
	const struct value total = difference_cell_value(rows->totals, twin, cell);

	pen_format(&cells.at[NAME], INK_CODE, "    CPU %d",
		   model->slots.at[twin->info.slot_first + cell].cpu);
	if (twin->info.role == ROLE_SPLIT)
		pen_format(&cells.at[NAME], INK_DIM, " since %s",
			   amount_clock(difference_start_ns(rows->totals, twin)).text);
	if (!status_has_value(total.status)) {
		draw_reason(&cells, model, twin, total.status);
		return;
	}
	draw_figures(&cells, rows->totals, twin, total, model_cell_value(twin, cell, SPAN_REFRESH));
	pen_take(&cells.at[HISTORY], 1);
	chart_bar(cells.at[HISTORY], INK_CODE, (double)total.number,
		  (double)rows->values.at[twin - model->events.at].number);
}

/* In whole percents, of which only all is 100. */
static struct number percent_of(double share)
{
	struct number text = { "<1%" };

	if (share >= 0.005)
		TEXT_FORMAT(text.text, "%.0f%%", share < 1 ? MIN(100 * share, 99) : 100);
	return text;
}

static void draw_mostly(struct pen pen, const struct task_groups *groups,
			const struct model_event *event)
{
	const char *context = explain_context(event->info.canonical);
	struct task_leader leaders[LEADERS];
	size_t count;

	if (context) {
		if (model_value(event,
				groups->query.difference.model->ended ? SPAN_RUN : SPAN_REFRESH)
			    .number)
			pen_format(&pen, INK_DIM, "(%s)", context);
		return;
	}
	if (task_query_has_event(&groups->query, event) && task_words_ignore_gate(&groups->query)) {
		pen_text(&pen, INK_DIM, "(tasks not gated)");
		return;
	}
	count = task_groups_leaders(groups, event, leaders, LEADERS);
	for (size_t i = 0; i < count; i++) {
		const struct number share = percent_of(leaders[i].share);
		const int after = 1 + text_cells(pen.theme, share.text);
		const int name = text_cells(pen.theme, leaders[i].label.text);
		struct pen part;

		if (i && (name + after > pen_room(&pen) || leaders[i].share < 0.005))
			return;
		part = pen_take(&pen, MIN(name, pen_room(&pen) - after));
		pen_text(&part,
			 !leaders[i].group ? INK_DIM
			 : i               ? INK_TEXT
					   : INK_STRONG,
			 leaders[i].label.text);
		pen_format(&pen, INK_CODE, " %s", share.text);
		pen_take(&pen, 2);
	}
}

static void draw_busy_time(struct cells *cells, const struct event_rows *rows,
			   const struct model_event *event)
{
	const struct load *load = &rows->totals->model->load;

	if (rows->resumed)
		pen_right(&cells->at[TOTAL], INK_DIM, "not gated");
	else
		draw_duration(cells->at[TOTAL],
			      load_busy_since(load, &rows->totals->baseline->load));
	draw_rate(cells->at[RATE], &event->info, load_busy_rate(load));
	draw_history(cells->at[HISTORY], INK_HISTORY,
		     series_make(load->history, load->history_length, load));
}

static void draw_event(struct cells cells, const struct event_rows *rows,
		       const struct task_groups *groups, const struct row *row)
{
	const struct model *model = rows->totals->model;
	const struct model_event *event = row->item;
	const struct value total = rows->values.at[event_row_id(row->key)];
	const bool traced = event->info.kind == EVENT_TRACEPOINT;
	size_t remarked = NAME;

	table_branch(&cells.at[NAME], row);
	pen_right(&cells.at[NAME], event->info.status == STATUS_USER_ONLY ? INK_WARNING : INK_DIM,
		  name_suffix(rows, event));
	pen_text(&cells.at[NAME], traced ? INK_TRACEPOINT : INK_STRONG, event->info.name);
	pen_text(&cells.at[KIND], INK_DIM, event_kind_tag(event->info.kind));
	if (!status_has_value(total.status)) {
		draw_reason(&cells, model, event, total.status);
		return;
	}
	if (event_table_shows_busy_time(rows, event)) {
		draw_busy_time(&cells, rows, event);
		remarked = HISTORY;
	} else {
		draw_figures(&cells, rows->totals, event, total, model_value(event, SPAN_REFRESH));
		draw_mean(cells.at[MEAN], &event->info, event_mean(model, event), total.status);
		draw_whole(&cells, rows->totals, event, total);
		draw_window_value(cells.at[IN_WINDOW], &event->info, event->in_window);
		remarked = event_remark_draw(&cells, rows, row);
	}
	if (remarked != HISTORY)
		draw_history(cells.at[HISTORY], traced ? INK_TRACED_HISTORY : INK_HISTORY,
			     series_make(event->history, event->history_length, &model->load));
	if (remarked != MOSTLY && pen_room(&cells.at[MOSTLY]))
		draw_mostly(cells.at[MOSTLY], groups, event);
}

/* The pane below has the remedy, which follows the note's first sentence. */
static void draw_fold(struct pen pen, const struct event_rows *rows, const struct row *row)
{
	const struct model_event *first = row->item;
	const struct event_fold fold = event_fold_of(rows->totals->model, first);
	const struct glyphs *glyphs = pen.theme->glyphs;

	pen_format(&pen, INK_DIM, "%s %zu %ss are %s: ",
		   event_rows_is_open(rows, fold.first) ? glyphs->unfolded : glyphs->folded,
		   fold.count, fold.same_kind ? event_kind_name(first->info.kind) : "event",
		   first->info.status == STATUS_DENIED ? "denied" : "unavailable");
	pen_text(&pen, INK_DIM, note_in_brief(first->info.note, pen_room(&pen)).text);
}

void event_table_draw(struct event_rows *rows, const struct task_groups *groups, bool by_totals,
		      struct area area)
{
	struct list *list = &rows->list;

	size_columns(rows, groups, by_totals, area);
	table_settle(list, area);
	for (int line = 0; list_row(list, line); line++) {
		const struct row *row = list_row(list, line);

		if (event_row_kind(row->key) == ROW_OF_FOLD)
			draw_fold(list_pen(list, line), rows, row);
		else if (event_row_kind(row->key) == ROW_OF_CPU)
			draw_cpu(table_cells(list, line), rows, row);
		else
			draw_event(table_cells(list, line), rows, groups, row);
	}
}
