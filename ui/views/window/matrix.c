#include "ui/views/window/matrix.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "ui/keys.h"
#include "ui/views/window/event_columns.h"
#include "ui/views/window/row_figures.h"
#include "ui/widgets/amount.h"
#include "ui/widgets/split.h"
#include "ui/widgets/table.h"

enum {
	NAME,
	KIND,
	RATE,
	COUNT,
	ERRORS,
	UNFINISHED,
	TOTAL,
	MEDIAN,
	TAIL,
	MOST,
	SPLIT,
	EVENTS /* the first of them */
};

enum {
	HEAD_LINES = 3, /* a rule, and two lines of titles */
	NAME_LEAST = 8,
	NAME_USUAL = 16,
	NAME_MOST = 48,
	BAR_WIDTH = 7,
	EVENT_GROWTH_MOST = 24,
	SHARES_FROM = 116, /* the width from which the split has its figures too */
};

static const struct column columns[EVENTS] = {
	[NAME] = { "WINDOW", NAME_LEAST, 0, ORDER_LABEL, true, 0 },
	[KIND] = { "KIND", 7, 6, ORDER_RANK, true, 0 },
	[RATE] = { "CALLS/s", 8, 1, ORDER_RANK, false, 2 },
	[COUNT] = { "COUNT", 7, 1, ORDER_RANK, false, 2 },
	[ERRORS] = { "ERRORS", 7, 1, ORDER_RANK, false, 2 },
	[UNFINISHED] = { "UNFIN", 6, 5, ORDER_RANK, false, 0 },
	[TOTAL] = { "TOTAL", SHORT_DURATION_WIDTH, 2, ORDER_RANK, false, 2 },
	[MEDIAN] = { "P50", SHORT_DURATION_WIDTH, 3, ORDER_RANK, false, 2 },
	[TAIL] = { "P99", SHORT_DURATION_WIDTH, 4, ORDER_RANK, false, 2 },
	[MOST] = { "MAX", SHORT_DURATION_WIDTH, 2, ORDER_RANK, false, 2 },
	[SPLIT] = { " SPLIT", BAR_WIDTH, 3, ORDER_RANK, true, 0 },
};

/* What all rows together decide about the columns. */
struct survey {
	size_t rows;
	int name_width;
	bool errors, unfinished, several_kinds, whole_target_regions;
	uint64_t most_instances;
};

static bool lists(const struct matrix *matrix, const struct window_row *window)
{
	return !window->awaited && (!matrix->of_syscalls || window->kind == WINDOW_SYSCALL);
}

bool matrix_has_rows(const struct matrix *matrix, const struct model *model)
{
	VEC_EACH(window, model->windows.rows)
		if (lists(matrix, window))
			return true;
	return false;
}

static struct row_totals totals_of(const struct matrix *matrix, const struct model *model,
				   const struct window_row *window)
{
	return matrix->totals.len ? matrix->totals.at[window - model->windows.rows.at]
				  : row_totals_of(model, window);
}

static struct survey survey_rows(const struct matrix *matrix, const struct model *model)
{
	const struct window_row *first = NULL;
	struct survey survey = { 0 };

	VEC_EACH(window, model->windows.rows) {
		if (!lists(matrix, window))
			continue;
		first = first ?: window;
		survey.rows++;
		survey.name_width = MAX(survey.name_width, (int)strlen(TEXT_SAFE(window->name)) +
								   row_covers_target(window) +
								   (*window_note(window) ? 2 : 0));
		survey.errors |= window->has_errors;
		survey.unfinished |= window->unfinished > 0;
		survey.several_kinds |= window->kind != first->kind;
		survey.whole_target_regions |= row_covers_target(window);
		survey.most_instances =
			MAX(survey.most_instances, totals_of(matrix, model, window).count);
	}
	return survey;
}

/* Returns the width that they leave. */
static int define_own_columns(struct matrix *matrix, const struct model *model,
			      const struct survey *survey, int width)
{
	struct column *column = matrix->list.columns;

	table_define(&matrix->list, columns, EVENTS);
	column[NAME].width = MAX(NAME_LEAST, MIN(survey->name_width, MAX(NAME_USUAL, width / 6)));
	column[NAME].growth = MAX(0, MIN(survey->name_width, NAME_MOST) - column[NAME].width);
	if (!model->windows.kernel_rows)
		column[NAME].order = ORDER_KEY;
	if (matrix->of_syscalls) {
		column[NAME].title = "SYSCALL";
		column[COUNT].title = "CALLS";
	}
	if (matrix->per_instance)
		column[TOTAL].title = "MEAN";
	if (width >= SHARES_FROM)
		column[SPLIT] =
			(struct column){ " " SPLIT_TITLE, SPLIT_WIDTH + 1, 3, ORDER_RANK, true,
					 width / 8 };
	const bool hidden[EVENTS] = {
		[KIND] = !survey->several_kinds,
		[RATE] = !matrix->of_syscalls || model->ended,
		[ERRORS] = !survey->errors,
		/* Among syscalls, exit and exit_group always are. */
		[UNFINISHED] = !survey->unfinished || (matrix->of_syscalls && width < SHARES_FROM),
		[SPLIT] = !time_table_is_on(&model->time),
	};

	for (size_t i = 0; i < EVENTS; i++) {
		if (hidden[i])
			column[i].width = 0;
		else
			width -= column[i].width + 1;
	}
	return width;
}

static void move_choice(struct matrix *matrix, const struct event_columns *events)
{
	const long places = (long)events->all.len + 1;
	long place = 0;

	for (size_t i = 0; i < events->all.len; i++)
		if (events->all.at[i].id + 1 == matrix->chosen)
			place = (long)i + 1;
	place = ((place + matrix->step) % places + places) % places;
	matrix->step = 0;
	matrix->chosen = place ? events->all.at[place - 1].id + 1 : 0;
}

/* The chosen one stays, at the cost of other columns. One that is sorted by stays, unseen. */
static void define_event_columns(struct matrix *matrix, struct event_columns *events, int room)
{
	struct list *list = &matrix->list;
	const size_t sorted = list->sort >= EVENTS ? matrix->ids[list->sort] : MEASURE_WALL;

	event_columns_scroll(events, &matrix->first, matrix_measure(matrix), room,
			     COLUMNS_MAX - EVENTS - 1);
	if (list->sort >= EVENTS)
		list->sort = COUNT;
	int spare = room, shown = 0;

	for (size_t i = 0; i < EVENTS; i++)
		spare -= list->columns[i].width ? list->columns[i].growth : 0;
	VEC_EACH(event, events->all) {
		spare -= event->shown ? event->width + 1 : 0;
		shown += event->shown;
	}
	spare = MAX(spare, 0);
	VEC_EACH(event, events->all) {
		if (!event->shown && event->id != sorted)
			continue;
		if (event->id == sorted)
			list->sort = list->column_count;
		matrix->ids[list->column_count] = event->id;
		list->columns[list->column_count++] = (struct column){
			.title = event->lower_title,
			.width = event->shown ? event->width : 0,
			.priority = event->id == matrix_measure(matrix) ? 0 : 7,
			.order = ORDER_RANK,
			.growth = MIN(spare / MAX(shown, 1), EVENT_GROWTH_MOST),
		};
	}
}

static uint64_t wall_figure(const struct matrix *matrix, const struct row_totals *totals)
{
	return totals->wall_ns / (matrix->per_instance ? MAX(totals->count, 1) : 1);
}

/* The split sorts by the time that was not spent running. */
static double rank_of(const struct matrix *matrix, const struct model *model,
		      const struct window_row *window)
{
	const size_t column = matrix->list.sort;
	const struct row_totals totals = totals_of(matrix, model, window);

	switch (column) {
	case NAME:
		return 0;
	case KIND:
		return -(double)window->kind;
	case RATE:
		return totals.rate;
	case COUNT:
		return (double)totals.count;
	case ERRORS:
		return window->has_errors ? (double)totals.errors : -1;
	case UNFINISHED:
		return (double)window->unfinished;
	case TOTAL:
		return (double)wall_figure(matrix, &totals);
	case MEDIAN:
	case TAIL:
		if (!window->wall_ns.buckets.len)
			return -1;
		return (double)histogram_percentile(&window->wall_ns, column == MEDIAN ? 50 : 99)
			.value;
	case MOST:
		return (double)window->wall_ns.max;
	case SPLIT:
		return (double)window->time.parts[PART_RUNNABLE] +
		       (double)window->time.parts[PART_BLOCKED];
	default:
		return event_columns_figure(window, matrix->ids[column], matrix->per_instance);
	}
}

static void fill(struct matrix *matrix, const struct model *model)
{
	struct list *list = &matrix->list;

	list->rows.len = 0;
	VEC_EACH(window, model->windows.rows)
		if (lists(matrix, window) && list_admits(list, window->name))
			list_add(list, (struct row){ (size_t)(window - model->windows.rows.at),
						     window->name, window,
						     .rank = rank_of(matrix, model, window) });
	table_sort(list, &list->rows);
}

static void draw_rule(struct area *area, const struct matrix *matrix, const struct model *model,
		      const struct survey *survey, const struct event_columns *events)
{
	const char *noun = matrix->of_syscalls ? "syscall" : "window";
	size_t unseen = events->all.len;
	char title[96], remark[64] = "";

	for (size_t i = EVENTS; i < matrix->list.column_count; i++)
		unseen -= matrix->list.columns[i].width > 0;
	TEXT_FORMAT(title, "%s %s%s, %s", number_grouped(survey->rows).text, noun,
		    survey->rows == 1 ? "" : "s",
		    !matrix->per_instance ? "in total"
		    : matrix->of_syscalls ? "per call"
					  : "per instance");
	if (model->time.since_ns && area->width >= SHARES_FROM)
		TEXT_APPEND(title, "; time split from %s",
			    amount_clock(model->origin_ns + model->time.since_ns).text);
	if (unseen)
		TEXT_FORMAT(remark, "%s %zu more", area->theme->glyphs->sideways, unseen);
	if (time_table_is_on(&model->time))
		split_rule(area, title, remark);
	else
		area_rule(area, title, remark);
}

static void draw_upper_titles(const struct matrix *matrix, const struct event_columns *events,
			      struct pen line)
{
	struct cells cells = table_cells_on(&matrix->list, line);
	struct pen wall = line;

	pen_fill(line, INK_COLUMNS, " ");
	wall.x = cells.at[TOTAL].start;
	wall.end = cells.at[MOST].end;
	if (pen_room(&wall) >= (int)sizeof(" WALL TIME ")) {
		pen_fill(wall, INK_COLUMNS, line.theme->glyphs->rule);
		wall.x += (pen_room(&wall) - (int)strlen(" WALL TIME ")) / 2;
		pen_text(&wall, INK_COLUMNS, " WALL TIME ");
	}
	if (matrix->list.columns[SPLIT].width == BAR_WIDTH)
		pen_text(&cells.at[SPLIT], INK_COLUMNS, " TIME");
	for (size_t i = EVENTS; i < matrix->list.column_count; i++) {
		const char *title = event_columns_find(events, matrix->ids[i])->upper_title;

		if (!pen_right(&cells.at[i], INK_COLUMNS, title))
			pen_text(&cells.at[i], INK_COLUMNS, title);
	}
}

/* Counts are exact for as long as the largest fits, so that a column has one format. */
static void draw_instances(struct pen pen, enum ink ink, uint64_t count,
			   const struct survey *survey)
{
	const bool exact =
		(int)strlen(number_grouped(survey->most_instances).text) <= pen_room(&pen);

	pen_right(&pen, count ? ink : INK_DIM,
		  (exact ? number_grouped(count) : number_short((double)count)).text);
}

static void draw_wall_time(struct cells *cells, const struct matrix *matrix,
			   const struct window_row *window, const struct row_totals *totals)
{
	const struct histogram *wall = &window->wall_ns;

	if (!window->count)
		return;
	draw_short_duration(cells->at[TOTAL], wall_figure(matrix, totals));
	draw_percentile(cells->at[MEDIAN], &amount_wall_time, wall, 50, STATUS_COUNTED);
	draw_percentile(cells->at[TAIL], &amount_wall_time, wall, 99, STATUS_COUNTED);
	draw_by_unit(cells->at[MOST], wall->max > row_stall_ns(window) ? INK_ERROR : INK_TEXT,
		     amount_short_duration(wall->max, 0).text);
}

static void draw_row(struct cells cells, const struct matrix *matrix, const struct model *model,
		     const struct survey *survey, const struct window_row *window)
{
	const struct row_totals totals = totals_of(matrix, model, window);

	if (*window_note(window))
		pen_right(&cells.at[NAME], INK_WARNING, " !");
	pen_text(&cells.at[NAME], INK_STRONG, window->name);
	pen_text(&cells.at[NAME], INK_WARNING, row_covers_target(window) ? "*" : "");
	pen_text(&cells.at[KIND], INK_DIM, names_window_kind(&model->names, window->kind));
	pen_right(&cells.at[RATE], totals.rate > 0 ? INK_TEXT : INK_DIM,
		  row_rate(totals.rate, pen_room(&cells.at[RATE])).text);
	draw_instances(cells.at[COUNT], INK_TEXT, totals.count, survey);
	if (window->has_errors)
		draw_instances(cells.at[ERRORS], INK_WARNING, totals.errors, survey);
	draw_count(cells.at[UNFINISHED], window->unfinished);
	draw_wall_time(&cells, matrix, window, &totals);
	pen_take(&cells.at[SPLIT], 1);
	if (pen_room(&cells.at[SPLIT]) < SPLIT_WIDTH)
		split_bar(cells.at[SPLIT], window->time.parts);
	else
		split_draw(cells.at[SPLIT], window->time.parts);
}

void matrix_draw(struct matrix *matrix, const struct model *model, struct area *area, int height)
{
	const struct survey survey = survey_rows(matrix, model);
	struct list *list = &matrix->list;
	struct event_columns events =
		event_columns_make(model, area->theme, matrix->per_instance, matrix->of_syscalls);

	/* The kernel's rows come in no order that means anything, and counts seldom overtake. */
	if (!list->column_count && model->windows.kernel_rows)
		list->sort = COUNT;
	move_choice(matrix, &events);
	define_event_columns(matrix, &events,
			     define_own_columns(matrix, model, &survey, area->width));
	fill(matrix, model);
	const int note = survey.whole_target_regions;
	struct area own =
		area_take_top(area, MIN((int)MAX(list->rows.len, 1) + HEAD_LINES + note, height));
	struct pen below =
		area_line(area_take_bottom(&own, note && own.height > HEAD_LINES + 1), 0);
	struct area rule = area_take_top(&own, own.height > HEAD_LINES - 1);
	const struct pen upper = area_line(area_take_top(&own, own.height > HEAD_LINES - 1), 0);

	table_settle(list, own);
	draw_rule(&rule, matrix, model, &survey, &events);
	draw_upper_titles(matrix, &events, upper);
	for (int line = 0; list_row(list, line); line++) {
		const struct window_row *window = list_row(list, line)->item;
		const struct cells cells = table_cells(list, line);

		draw_row(cells, matrix, model, &survey, window);
		for (size_t i = EVENTS; i < list->column_count; i++)
			event_columns_draw(cells.at[i], &events, matrix->ids[i], window,
					   matrix->ids[i] == matrix_measure(matrix));
	}
	pen_text(&below, INK_WARNING,
		 " * This region covers the whole target, not only the thread that marked it.");
	/* Their titles are about to be freed. */
	for (size_t i = EVENTS; i < list->column_count; i++)
		list->columns[i].title = "";
	event_columns_free(&events);
}

const struct window_row *matrix_selected(const struct matrix *matrix)
{
	const struct row *row = list_current(&matrix->list);

	return row ? row->item : NULL;
}

size_t matrix_measure(const struct matrix *matrix)
{
	return matrix->chosen ? matrix->chosen - 1 : MEASURE_WALL;
}

bool matrix_act(struct matrix *matrix, int action)
{
	if (action == ACTION_PREVIOUS_EVENT || action == ACTION_NEXT_EVENT)
		matrix->step += action == ACTION_NEXT_EVENT ? 1 : -1;
	else if (action == ACTION_RATES)
		matrix->per_instance = !matrix->per_instance;
	else
		return false;
	return true;
}

void matrix_free(struct matrix *matrix)
{
	VEC_FREE(matrix->list.rows);
	VEC_FREE(matrix->totals);
}
