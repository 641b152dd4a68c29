#include "ui/views/event/origin.h"

#include <sys/param.h>

#include "base/text.h"
#include "event/meaning.h"
#include "explain/hooks.h"
#include "explain/origin.h"
#include "ui/views/causes.h"
#include "ui/widgets/amount.h"
#include "ui/widgets/chart.h"
#include "ui/widgets/pager.h"

enum {
	ORIGIN_WIDTH = 80,
	SIDE_LEAST = 38, /* the width of a chart or of windows beside the origin */
	SHARES_WIDTH = 44,
	CHART_LEAST = 6,
	ORIGIN_LEAST = 2,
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

static void draw_history(struct area area, const struct model *model,
			 const struct model_event *event, bool busy)
{
	const struct load *load = &model->load;
	const struct series history =
		busy ? series_make(load->history, load->history_length, load)
		     : series_make(event->history, event->history_length, load);

	if (area.height < CHART_LEAST || !history.length ||
	    !status_has_value(model_value(event, SPAN_RUN).status))
		return;
	if (area.height > CHART_LEAST)
		area = area_frame(area);
	area_rule(&area, busy ? "Busy CPUs" : "Per second", "");
	area.width--;
	chart_history(area, event->info.kind == EVENT_TRACEPOINT ? INK_TRACED_HISTORY : INK_HISTORY,
		      &history, &event->info);
}

/* Where the call path has no room, the title names its last step. */
static void draw_title(struct area *area, const struct explain_subject *subject, enum status status)
{
	const struct event_info *info = subject->info;
	const struct origin *origin = origin_find(info->canonical);
	const struct origin_location *location =
		origin && !subject->recorded ? origin_location(origin, origin_architecture())
					     : NULL;
	char title[EVENT_NAME_SIZE + 128], remark[128];

	TEXT_COPY(title, info->name);
	TEXT_FORMAT(remark, "%s, %s", event_kind_name(info->kind), status_name(status));
	if (status_has_value(status))
		TEXT_APPEND(remark, ", from %s", event_source_name(info->source));
	if (area->height < ORIGIN_LINES - 2 && location && location->function &&
	    (info->source == SOURCE_PERF || info->source == SOURCE_BPF) &&
	    status_has_value(status)) {
		TEXT_APPEND(title, ", counted in %s", location->function);
		TEXT_COPY(remark, event_kind_name(info->kind));
	}
	area_rule(area, title, remark);
}

/* How many of the page's lines to show: half of a drawing would say nothing. */
static size_t excerpt_length(const struct page *page, int height, bool is_drawn)
{
	return !is_drawn || page->lines.len <= (size_t)height + 1 ? page->lines.len : 1;
}

/* Draws all of a paragraph after an empty line, or nothing. It may mark `code`. */
static void draw_paragraph(struct area *area, enum page_style style, const char *text)
{
	struct page page = pager_page(*area);

	compose_line(&page);
	compose_prose(&page, style, 0, text);
	if (*text && page.lines.len <= (size_t)area->height)
		pager_excerpt(area, &page);
	page_free(&page);
}

/* What matters most comes first, and the rest as far as there is room. Returns the lines taken. */
static int draw_origin(struct ui *ui, const struct model *model, const struct model_event *event,
		       struct area area)
{
	const struct explain_subject subject = ui_subject(ui, &event->info);
	const struct origin *origin = origin_find(event->info.canonical);
	const char *detail =
		origin ? origin->detail : meaning_note(event->info.canonical, subject.format, 0);
	const enum status status = model_value(event, SPAN_RUN).status;
	const struct note note = model_note(model, event);
	/* The row itself names a source that stands in, and the note on that is long. */
	const bool urgent = status != STATUS_COUNTED || event->info.source == SOURCE_PERF ||
			    event->info.source == SOURCE_BPF;
	const int height = area.height;
	struct page page = pager_page(area), excerpt;

	draw_title(&area, &subject, status);
	area = area_inset(area);
	if (!status_has_value(status) ||
	    (urgent && area_prose_height(area, note.text) < area.height))
		area_prose(&area, INK_WARNING, note.text);
	explain_origin(&page, &subject);
	excerpt = page;
	excerpt.lines.len = excerpt_length(&page, area.height, explain_origin_is_drawn(&subject));
	pager_excerpt(&area, &excerpt);
	if (explain_origin_is_drawn(&subject) && excerpt.lines.len > 1 && area.height)
		area_prose(&area, INK_DIM,
			   hooks_label_drawing(subject.hooks, event->info.canonical).text);
	page_free(&page);
	if (status_has_value(status) && !urgent &&
	    area_prose_height(area, note.text) <= area.height)
		area_prose(&area, INK_DIM, note.text);
	if (status_has_value(status) && explain_context(event->info.canonical))
		draw_paragraph(
			&area, PAGE_DIM,
			"No process is listed: when this fires in an interrupt, the task that "
			"is running has only been interrupted, and need not have caused it.");
	if (detail)
		draw_paragraph(&area, PAGE_TEXT, detail);
	return height - area.height;
}

/* Takes its lines off the bottom. On a short screen the origin gives way, since w was asked for. */
static void draw_causes(struct ui *ui, const struct model *model, const struct model_event *event,
			struct area *area)
{
	struct breakdown breakdown;
	int lines;

	if (area->height < ORIGIN_WITH_CAUSES ||
	    !breakdown_make(&breakdown, model, &ui->baseline, event))
		return;
	lines = causes_height(&breakdown);
	/* Half of a drawing would say nothing, so the origin keeps only its first sentence. */
	if (area->height - lines < ORIGIN_LINES - 1)
		lines = area->height - ORIGIN_LEAST;
	causes_draw(area_take_bottom(area, lines), &breakdown);
	breakdown_free(&breakdown);
}

static void draw_rest(struct ui *ui, const struct model *model, const struct model_event *event,
		      bool busy, struct area area)
{
	row_list windows = windows_of(model, event);
	const int side_least = windows.len ? SHARES_WIDTH : SIDE_LEAST;
	const bool beside = area.width > ORIGIN_WIDTH + side_least && area.height >= CHART_LEAST &&
			    status_has_value(model_value(event, SPAN_RUN).status);

	if (beside) {
		const struct area left = area_take_left(&area, ORIGIN_WIDTH);

		draw_origin(ui, model, event, left.height > CHART_LEAST ? area_frame(left) : left);
		if (windows.len)
			draw_shares(area_take_top(&area, (int)MIN(windows.len, 12) + 1),
				    &event->info, &windows);
	} else {
		if (windows.len && area.height > ORIGIN_LEAST)
			draw_shares_in_line(area_line(area_take_bottom(&area, 1), 0), &event->info,
					    &windows);
		const int used = draw_origin(ui, model, event, area);

		/* A steady place for the chart keeps the screen still as the selection moves. */
		area_take_top(&area, MAX(used, ORIGIN_LINES));
	}
	draw_history(area, model, event, busy);
	VEC_FREE(windows);
}

int origin_least(const struct ui *ui, const struct model *model, const struct model_event *event)
{
	row_list windows = windows_of(model, event);
	int lines = ORIGIN_LEAST + (windows.len > 0);
	struct breakdown breakdown;

	VEC_FREE(windows);
	if (breakdown_make(&breakdown, model, &ui->baseline, event)) {
		lines += causes_height(&breakdown);
		breakdown_free(&breakdown);
	}
	return lines;
}

void origin_draw(struct ui *ui, const struct model *model, const struct model_event *event,
		 bool busy, struct area area)
{
	draw_causes(ui, model, event, &area);
	draw_rest(ui, model, event, busy, area);
}
