#include "ui/views/origin.h"

#include <sys/param.h>

#include "base/text.h"
#include "ui/views/causes.h"
#include "ui/widgets/amount.h"
#include "ui/widgets/chart.h"
#include "ui/widgets/pager.h"

enum {
	ORIGIN_WIDTH = 90,
	SHARES_WIDTH = 44,
	CHART_LEAST = 4,
	CHART_MOST = 14,
	AXIS_WIDTH = 11,
	ORIGIN_LEAST = 2,
	CAUSES_LEAST = ORIGIN_LEAST + 3,
};

static int compare_ranks(const void *first, const void *second)
{
	const struct row *a = first, *b = second;

	if (a->rank != b->rank)
		return a->rank < b->rank ? 1 : -1;
	return (a->key > b->key) - (a->key < b->key);
}

/* The window names that have a figure for the event, largest first. Items are their columns. */
static row_list windows_of(const struct model *model, const struct model_event *event)
{
	row_list rows = { 0 };

	for (size_t i = 0; i < model->windows.rows.len; i++) {
		const struct window_row *row = &model->windows.rows.at[i];
		const struct window_column *column =
			window_column(row, (size_t)(event - model->events.at));

		if (column)
			*VEC_PUSH(rows) = (struct row){ .key = i,
							.label = row->name,
							.item = column,
							.rank = (double)column->histogram.total };
	}
	VEC_SORT(rows, compare_ranks);
	return rows;
}

static void draw_shares(struct area area, const struct event_info *info, const row_list *windows)
{
	area_rule(&area, "By window", "whole run; 3 shows more");
	area = area_inset(area);
	for (size_t i = 0; i < windows->len && area.height; i++) {
		const struct row *row = &windows->at[i];
		const struct window_column *column = row->item;
		struct pen pen = area_take_line(&area), name = pen_take(&pen, 18);

		pen_text(&name, INK_TEXT, row->label);
		draw_amount(pen_take(&pen, 12), info, column->histogram.total, column->status);
		pen_take(&pen, 1);
		pen.end--;
		chart_bar(pen, INK_CHART, row->rank, windows->at[0].rank);
	}
}

static void draw_shares_in_line(struct pen pen, const struct event_info *info,
				const row_list *windows)
{
	pen_text(&pen, INK_HEADING, " By window");
	VEC_EACH(row, *windows) {
		const struct window_column *column = row->item;
		const struct number total =
			amount_of(info, column->histogram.total, column->status, 9);

		if (text_cells(pen.theme, row->label) + text_cells(pen.theme, total.text) + 3 >
		    pen_room(&pen)) {
			pen_format(&pen, INK_DIM, " %s", pen.theme->glyphs->ellipsis);
			return;
		}
		pen_format(&pen, INK_TEXT, "  %s ", row->label);
		pen_text(&pen, INK_STRONG, total.text);
	}
}

static void draw_history(struct area area, const struct model_event *event)
{
	const struct series history = { event->history, event->history_length };
	struct area axis;
	struct pen top, bottom;

	area_rule(&area, "Per second", "a column for each interval, newest at the right");
	axis = area_take_left(&area, AXIS_WIDTH);
	area.width = MAX(area.width - 1, 0);
	for (int line = 0; line < axis.height; line++) {
		struct pen pen = area_line(axis, line);

		pen_right(&pen, INK_DIM, area.theme->glyphs->divider);
	}
	axis.width -= 2;
	top = area_line(axis, 0);
	bottom = area_line(axis, axis.height - 1);
	pen_right(
		&top, INK_DIM,
		amount_rate(&event->info, series_peak(series_tail(history, area.width)), axis.width)
			.text);
	pen_right(&bottom, INK_DIM, "0");
	chart_columns(area, INK_CHART, history);
}

/* Returns how many lines it took. */
static int draw_origin(struct ui *ui, const struct model *model, const struct model_event *event,
		       struct area area)
{
	const struct explain_subject subject = ui_subject(ui, &event->info);
	const enum status status = model_value(event, SPAN_RUN).status;
	const int height = area.height;
	struct page page = pager_page(area);
	char remark[128];

	TEXT_FORMAT(remark, "%s, %s", event_kind_name(event->info.kind), status_name(status));
	if (status_has_value(status))
		TEXT_APPEND(remark, ", from %s", event_source_name(event->info.source));
	area_rule(&area, event->info.name, remark);
	area = area_inset(area);
	area_prose(&area, INK_WARNING, model_note(model, event).text);
	explain_origin(&page, &subject);
	pager_excerpt(&area, &page);
	page_free(&page);
	return height - area.height;
}

/* Takes its lines off the bottom. On a short screen the origin gives way, since w was asked for. */
static void draw_causes(struct ui *ui, const struct model *model, const struct model_event *event,
			struct area *area)
{
	struct breakdown breakdown;
	int lines;

	if (area->height < CAUSES_LEAST || !breakdown_make(&breakdown, model, &ui->baseline, event))
		return;
	lines = causes_height(&breakdown);
	/* Half of a drawing would say nothing, so the origin keeps only its first sentence. */
	if (area->height - lines < ORIGIN_LINES - 1)
		lines = area->height - ORIGIN_LEAST;
	causes_draw(area_take_bottom(area, lines), &breakdown);
	breakdown_free(&breakdown);
}

static void draw_rest(struct ui *ui, const struct model *model, const struct model_event *event,
		      struct area area)
{
	row_list windows = windows_of(model, event);
	const bool beside = windows.len && area.width >= ORIGIN_WIDTH + SHARES_WIDTH;
	struct area side = area, left = area_take_left(&side, beside ? ORIGIN_WIDTH : area.width);
	int used;

	if (windows.len && !beside && area.height >= ORIGIN_LINES) {
		draw_shares_in_line(area_line(area_take_bottom(&area, 1), 0), &event->info,
				    &windows);
		left.height--;
	}
	used = draw_origin(ui, model, event, left);
	/* A steady place for the chart keeps the screen still as the selection moves. */
	used = MAX(used, MAX(ORIGIN_LINES + 1, area.height - CHART_MOST));
	if (area.height - used >= CHART_LEAST &&
	    status_has_value(model_value(event, SPAN_RUN).status)) {
		area_take_top(&area, used);
		side.height = used;
		draw_history(area, event);
	}
	if (beside)
		draw_shares(area_inset(side), &event->info, &windows);
	VEC_FREE(windows);
}

void origin_draw(struct ui *ui, const struct model *model, const struct model_event *event,
		 struct area area)
{
	draw_causes(ui, model, event, &area);
	draw_rest(ui, model, event, area);
}
