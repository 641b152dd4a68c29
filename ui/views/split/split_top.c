#include "ui/views/split/split_top.h"

#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "ui/views/split/split_order.h"
#include "ui/views/split/split_words.h"
#include "ui/widgets/amount.h"
#include "ui/widgets/chart.h"
#include "ui/widgets/table.h"

enum {
	SUBJECT,
	VALUES, /* the first of them */
	RATE = VALUES + SPLIT_KEYS_MAX,
	TOTAL,
	SUM,
	MEAN,
	SHARE,
	BAR,
	COLUMNS
};

static const struct column columns[COLUMNS] = {
	[RATE] = { "RATE/s", 9, 1, ORDER_RANK, false, 0 },
	[TOTAL] = { "TOTAL", 10, 0, ORDER_RANK, false, 3 },
	[SUM] = { "SUM", 10, 2, ORDER_RANK, false, 5 },
	[MEAN] = { "MEAN", 9, 5, ORDER_RANK, false, 0 },
	[SHARE] = { "SHARE", 6, 3, ORDER_NONE, false, 0 },
	[BAR] = { "", 7, 4, ORDER_NONE, true, 53 },
};

enum {
	VALUE_WIDTH_SURE = 20, /* a longer value gets only what the figures leave */
	ROOMY_HEIGHT = 12,
	DETAIL_LINES = 3,
	NOTE_LINES = 2,
};

static const struct event_info plain = { 0 };

/* One draw's worth of what the rows need. */
struct frame {
	const struct model *model;
	const struct split *split;
	struct split_query query;
	const struct event_info *unit; /* of all its subjects; NULL if they differ in that */
	double seconds;                /* of the last interval, in which it counted; or 0 */
	uint64_t largest;
};

static const struct event_info *unit_of(const struct frame *frame, size_t subject)
{
	const uint32_t event = frame->split->subjects.at[subject].event;

	return event ? &frame->model->events.at[event - 1].info : &plain;
}

static const struct event_info *common_unit(const struct frame *frame)
{
	const struct event_info *first = frame->split->subjects.len ? unit_of(frame, 0) : &plain;

	for (size_t i = 1; i < frame->split->subjects.len; i++)
		if (unit_of(frame, i)->nanoseconds != first->nanoseconds ||
		    !text_equal(unit_of(frame, i)->unit, first->unit))
			return NULL;
	return first;
}

static double seconds_counted(const struct model *model, const struct split *split)
{
	const uint64_t from_ns = MAX(model->spans[SPAN_REFRESH].from_ns, split->since_ns);
	const uint64_t to_ns = model->spans[SPAN_REFRESH].to_ns;

	return to_ns > from_ns && !split->ended ? (double)(to_ns - from_ns) / NS_PER_S : 0;
}

static double rate_of(const struct frame *frame, uint64_t count)
{
	return frame->seconds > 0 ? (double)count / frame->seconds : -1;
}

static uint64_t latest_count(const struct frame *frame, const struct split_row *row)
{
	return split_row_figures(&frame->model->splits, row, SPAN_REFRESH).count;
}

static double sum_of(const struct split *split, struct split_figures figures)
{
	return split->signed_sum ? (double)(int64_t)figures.sum : (double)figures.sum;
}

/* `column` is SUBJECT, or that of one of the split's keys. */
static const char *text_of(const struct split *split, const struct split_row *row, size_t column)
{
	return split_text(split, column == SUBJECT ? split->subjects.at[row->key.subject].name
						   : row->key.values[column - VALUES]);
}

static size_t first_text(const struct split *split)
{
	return split->subjects.len > 1 || !split->info.key_count || text_is_glob(split->info.name)
		       ? SUBJECT
		       : VALUES;
}

static size_t end_of_texts(const struct split *split)
{
	return VALUES + split->info.key_count;
}

static struct column text_column(struct split_top *top, const struct frame *frame, size_t column,
				 const struct theme *theme)
{
	const struct split *split = frame->split;
	const char *title = column != SUBJECT    ? split->info.keys[column - VALUES].name
			    : split->of_syscalls ? "SYSCALL"
						 : "EVENT";
	const bool ranges = column != SUBJECT && column - VALUES == split_histogram_key(split);
	int *width = &top->widths[column];

	*width = MAX(*width, text_cells(theme, title) + 1);
	/* The subject's column may come to be shown later than its rows. */
	for (size_t i = 0; column == SUBJECT && i < split->subjects.len; i++)
		*width = MAX(*width,
			     text_cells(theme, split_text(split, split->subjects.at[i].name)));
	for (size_t i = top->measured; column != SUBJECT && i < split->rows.len; i++)
		*width = MAX(*width, text_cells(theme, text_of(split, &split->rows.at[i], column)));
	return (struct column){ .title = title,
				.width = MIN(*width, VALUE_WIDTH_SURE),
				.order = ranges ? ORDER_KEY : ORDER_LABEL,
				.left = true,
				.growth = MAX(*width - VALUE_WIDTH_SURE, 0) };
}

static void define_columns(struct split_top *top, const struct frame *frame,
			   const struct theme *theme)
{
	const struct split *split = frame->split;
	const size_t histogram = split_histogram_key(split);
	struct list *list = &top->list;

	if (!list->column_count)
		list->sort = histogram < SPLIT_KEYS_MAX ? VALUES + histogram : TOTAL;
	table_define(list, columns, COLUMNS);
	for (size_t column = SUBJECT; column < RATE; column++)
		list->columns[column] = column >= first_text(split) && column < end_of_texts(split)
						? text_column(top, frame, column, theme)
						: (struct column){ .title = "" };
	top->measured = split->rows.len;
	if (split->of_syscalls) {
		list->columns[TOTAL].title = "CALLS";
		list->columns[SUM].title = "WALL TIME";
	} else if (!*split->info.sum) {
		list->columns[SUM].width = list->columns[MEAN].width = 0;
	} else {
		TEXT_FORMAT(top->sum_title, "SUM %s", split->info.sum);
		list->columns[SUM].title = top->sum_title;
		list->columns[SUM].width =
			MAX(columns[SUM].width, text_cells(theme, top->sum_title) + 1);
	}
	if (!frame->unit)
		list->columns[SHARE].width = list->columns[BAR].width = 0;
	/* The last interval may be a sliver, whose rate says nothing of the run. */
	if (frame->model->ended && list->sort != RATE)
		list->columns[RATE].width = 0;
	list->columns[list->sort].priority = 0;
}

static double rank_of(const struct frame *frame, const struct split_line *line, size_t column)
{
	const double count = (double)line->figures.count, sum = sum_of(frame->split, line->figures);

	if (column == RATE)
		return (double)latest_count(frame, line->row);
	if (column == MEAN)
		return sum / count;
	return column == SUM ? sum : count;
}

static void fill(struct list *list, struct frame *frame)
{
	const struct split *split = frame->split;

	list->rows.len = 0;
	for (size_t i = 0; i < frame->query.lines.len; i++) {
		const struct split_line *line = &frame->query.lines.at[i];
		char label[RATE * SPLIT_VALUE_SIZE];

		label[0] = '\0';
		for (size_t column = first_text(split);
		     (*list->search || *list->filter) && column < end_of_texts(split); column++)
			TEXT_APPEND(label, "%s ", text_of(split, line->row, column));
		if (!list_admits(list, label))
			continue;
		list_add(list,
			 (struct row){ i, label, line, .rank = rank_of(frame, line, list->sort) });
		list->rows.at[list->rows.len - 1].label =
			list->sort < RATE ? text_of(split, line->row, list->sort) : "";
		frame->largest = MAX(frame->largest, line->figures.count);
	}
	/* The query's order settles ties. After that, a key must name its row from draw to draw. */
	table_sort(list, &list->rows);
	VEC_EACH(row, list->rows)
		row->key = (uint64_t)(((const struct split_line *)row->item)->row - split->rows.at);
}

static void draw_sum(struct cells *cells, const struct split *split, struct split_figures figures)
{
	const double sum = sum_of(split, figures), mean = sum / (double)MAX(figures.count, 1);
	const char *sign = sum < 0 ? "-" : "";
	struct number text;

	if (split->of_syscalls) {
		draw_duration(cells->at[SUM], figures.sum);
		draw_duration(cells->at[MEAN], figures.sum / MAX(figures.count, 1));
		return;
	}
	TEXT_FORMAT(text.text, "%s%s", sign,
		    amount_count(sum < 0 ? -figures.sum : figures.sum,
				 pen_room(&cells->at[SUM]) - (sum < 0))
			    .text);
	pen_right(&cells->at[SUM], figures.sum ? INK_TEXT : INK_DIM, text.text);
	TEXT_FORMAT(
		text.text, "%s%s", sign,
		amount_rate(&plain, sum < 0 ? -mean : mean, pen_room(&cells->at[MEAN]) - (sum < 0))
			.text);
	pen_right(&cells->at[MEAN], figures.sum ? INK_TEXT : INK_DIM, text.text);
}

static void draw_total(struct cells *cells, const struct frame *frame,
		       const struct event_info *unit, uint64_t count)
{
	draw_amount(cells->at[TOTAL], unit, count, STATUS_COUNTED);
	pen_right(&cells->at[SHARE], INK_TEXT, number_share(count, frame->query.total.count).text);
}

/* `above` is the line before it on the screen, or NULL. */
static void draw_line(struct cells cells, const struct frame *frame, const struct split_line *line,
		      const struct split_line *above)
{
	const struct split *split = frame->split;
	const size_t histogram = split_histogram_key(split);
	const struct event_info *unit = unit_of(frame, line->row->key.subject);
	const bool repeats = above && split_order_same_group(split, line->row, above->row);

	for (size_t column = first_text(split); column < end_of_texts(split); column++) {
		const char *text = text_of(split, line->row, column);
		const enum ink ink = column == VALUES + histogram ? INK_CODE
				     : repeats                    ? INK_DIM
								  : INK_STRONG;

		(strchr(text, '/') ? pen_text_end : pen_text)(&cells.at[column], ink, text);
	}
	draw_rate(cells.at[RATE], unit, rate_of(frame, latest_count(frame, line->row)));
	draw_total(&cells, frame, unit, line->figures.count);
	draw_sum(&cells, split, line->figures);
	/* In the ink of the selection, the longest bar would look like none. */
	cells.at[BAR].selected = false;
	pen_fill(cells.at[BAR], INK_TEXT, " ");
	chart_bar(cells.at[BAR], INK_CHART, (double)line->figures.count, (double)frame->largest);
}

/* Takes a line for figures that are of no one value, and names it across the values' columns. */
static struct cells take_summary(const struct list *list, const struct frame *frame,
				 struct area *area, enum ink ink, const char *name)
{
	const struct cells cells = table_cells_on(list, area_take_line(area));
	struct pen pen = cells.at[first_text(frame->split)];

	pen.end = cells.at[end_of_texts(frame->split) - 1].end;
	pen_text(&pen, ink, name);
	return cells;
}

static void draw_summary(struct cells cells, const struct frame *frame,
			 struct split_figures figures, bool only_other)
{
	uint64_t latest = 0;

	if (!frame->unit)
		return;
	VEC_EACH(row, frame->split->rows)
		if (!only_other || row->key.is_other)
			latest += latest_count(frame, row);
	draw_rate(cells.at[RATE], frame->unit, rate_of(frame, latest));
	draw_total(&cells, frame, frame->unit, figures.count);
	draw_sum(&cells, frame->split, figures);
}

static void draw_summaries(const struct list *list, const struct frame *frame, struct area area)
{
	const struct split_query *query = &frame->query;

	if (query->other.count)
		draw_summary(take_summary(list, frame, &area, INK_WARNING, SPLIT_OTHER), frame,
			     query->other, true);
	if (query->unseen) {
		struct cells cells = take_summary(list, frame, &area, INK_WARNING, "(unseen)");

		if (frame->unit)
			draw_total(&cells, frame, frame->unit, query->unseen);
	}
	if (frame->unit)
		draw_summary(take_summary(list, frame, &area, INK_HEADING, "all"), frame,
			     query->total, false);
}

/* The selected row in full, since its columns may have cut it. */
static void draw_detail(const struct list *list, const struct frame *frame, struct area area,
			bool held)
{
	const struct split_line *line = list_current(list)->item;
	char text[RATE * SPLIT_VALUE_SIZE];

	TEXT_FORMAT(text, "Row %s of %s", number_grouped(list->cursor + 1).text,
		    number_grouped(list->rows.len).text);
	area_rule(&area, text, held ? "the order is held; Home sorts again" : "");
	text[0] = '\0';
	for (size_t column = first_text(frame->split); column < end_of_texts(frame->split);
	     column++)
		TEXT_APPEND(text, "%s%s", *text ? "  " : "",
			    text_of(frame->split, line->row, column));
	area_text(area_inset(area), INK_TEXT, text);
}

static const char *why_empty(const struct frame *frame)
{
	if (frame->query.lines.len)
		return " No value matches.";
	if (frame->split->ended || frame->model->ended)
		return " Nothing was counted.";
	if (frame->seconds <= 0)
		return " The first figures come at the end of this interval.";
	return frame->model->gate.open ? " Nothing has been counted yet."
				       : " Nothing has been counted yet, and the gate is closed.";
}

/* The period comes first, since without it no figure means anything. */
static void draw_heading(const struct frame *frame, const struct model *baseline, struct area *area)
{
	const struct split *split = frame->split;
	const struct split_table *table = &frame->model->splits;
	struct split_phrase period = split_words_period(
		frame->model, split, baseline ? baseline->spans[SPAN_RUN].to_ns : 0);
	struct area note;

	if (table->splits.len > 1)
		TEXT_APPEND(period.text, "; %td of %zu", split - table->splits.at + 1,
			    table->splits.len);
	area_rule_remarked(area, split_words_title(&split->info, true).text, period.text);
	if (area->height < ROOMY_HEIGHT)
		return;
	note = area_inset(area_take_top(
		area, MIN(area_prose_height(area_inset(*area), split->info.note), NOTE_LINES)));
	area_prose(&note, INK_WARNING, split->info.note);
}

void split_top_draw(struct split_top *top, const struct model *model, const struct model *baseline,
		    struct area area)
{
	const struct split *split = &model->splits.splits.at[top->number];
	const struct split_request request = { .span = SPAN_RUN, .baseline = baseline };
	struct frame frame = { model, split, split_query_make(model, split, request),
			       .seconds = seconds_counted(model, split) };
	struct list *list = &top->list;

	frame.unit = common_unit(&frame);
	draw_heading(&frame, baseline, &area);
	split_order_groups(split, &frame.query);
	define_columns(top, &frame, area.theme);
	fill(list, &frame);
	const bool held = row_order_hold(&top->order, list, &list->rows);

	row_order_note(&top->order, list);
	const struct area detail =
		area_take_bottom(&area, area.height >= ROOMY_HEIGHT ? DETAIL_LINES : 0);
	const int summaries = 1 + (frame.query.other.count > 0) + (frame.query.unseen > 0);

	/* At the top, the cursor stays there, whichever row comes first. */
	list->chosen &= list->cursor > 0;
	table_settle(list, area_take_top(&area, MIN((int)MAX(list->rows.len, 1) + 1,
						    MAX(area.height - summaries, 2))));
	for (int line = 0; list_row(list, line); line++)
		draw_line(table_cells(list, line), &frame, list_row(list, line)->item,
			  line ? list_row(list, line - 1)->item : NULL);
	if (frame.query.total.count)
		draw_summaries(list, &frame, area);
	area = list->area;
	if (list_current(list))
		draw_detail(list, &frame, detail, held);
	else
		area_prose(&area, INK_DIM, why_empty(&frame));
	split_query_free(&frame.query);
}

void split_top_free(struct split_top *top)
{
	VEC_FREE(top->list.rows);
	row_order_forget(&top->order);
}
