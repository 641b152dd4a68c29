#include "ui/views/window/syscall_tops.h"

#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "ui/views/window/row_figures.h"
#include "ui/widgets/amount.h"
#include "ui/widgets/chart.h"
#include "ui/widgets/table.h"

#define NO_ERROR "ok"
#define NO_PATH "(none)"

enum {
	TABLE_HEAD = 2 /* a rule and the titles */
};

/* A split, and where its keys are. */
struct source {
	const struct split *split;
	size_t error, path, command;
};

struct tally {
	const struct split_row *row;
	uint32_t text; /* what rows are joined by */
	bool routine;
	uint64_t count, errors, latest, wall_ns;
};

typedef VEC(struct tally) tally_list;

/* Its split is NULL if there is none that covers every call. */
static struct source find_source(const struct model *model)
{
	VEC_EACH(split, model->splits.splits) {
		const struct source source = { split, split_find_key(split, "error"),
					       split_find_key(split, "path"),
					       split_find_key(split, "comm") };

		if (split->of_syscalls && !split->ended && !split->since_ns &&
		    source.error < SPLIT_KEYS_MAX && source.path < SPLIT_KEYS_MAX)
			return source;
	}
	return (struct source){ 0 };
}

bool syscall_tops_are_known(const struct model *model)
{
	return find_source(model).split != NULL;
}

static const char *value_of(const struct source *source, const struct split_row *row, size_t key)
{
	return key < SPLIT_KEYS_MAX ? split_text(source->split, row->key.values[key]) : "";
}

static const char *call_of(const struct source *source, const struct split_row *row)
{
	return split_text(source->split, source->split->subjects.at[row->key.subject].name);
}

/*
 * Healthy programs fail like this all the time, which would hide the failures that matter: they
 * are told to try again, or the C library looks for files that are optional.
 */
static bool is_routine(const char *error, const char *path)
{
	static const char *const errors[] = { "EAGAIN",   "EINTR",  "ETIMEDOUT", "EINPROGRESS",
					      "ERESTART", "ECHILD", "ENOTTY" };
	static const char *const paths[] = { "/etc/ld.so.preload", "/usr/lib/locale/",
					     "/usr/share/locale", "/glibc-hwcaps/", "/gconv/" };

	for (size_t i = 0; i < ARRAY_LEN(errors); i++)
		if (text_starts_with(error, errors[i]))
			return true;
	for (size_t i = 0; i < ARRAY_LEN(paths) && text_equal(error, "ENOENT"); i++)
		if (strstr(path, paths[i]))
			return true;
	return false;
}

static struct tally tally_of(const struct model *model, const struct source *source,
			     const struct split_row *row)
{
	const struct split_figures figures = split_row_figures(&model->splits, row, SPAN_RUN);
	/* Nothing is known of how the calls that found no room ended. */
	const bool failed =
		!row->key.is_other && !text_equal(value_of(source, row, source->error), NO_ERROR);

	return (struct tally){
		.row = row,
		.count = figures.count,
		.errors = failed ? figures.count : 0,
		.latest = split_row_figures(&model->splits, row, SPAN_REFRESH).count,
		.wall_ns = figures.sum,
	};
}

static void add_tally(struct tally *sum, const struct tally *more)
{
	sum->count += more->count;
	sum->errors += more->errors;
	sum->latest += more->latest;
	sum->wall_ns += more->wall_ns;
}

static int largest_first(const void *first, const void *second)
{
	const struct tally *a = first, *b = second;

	if (a->routine != b->routine)
		return a->routine - b->routine;
	if (a->count != b->count)
		return a->count < b->count ? 1 : -1;
	return (a->row > b->row) - (a->row < b->row);
}

static double rate_of(const struct model *model, uint64_t latest)
{
	const uint64_t ns = model_span_ns(model, SPAN_REFRESH);

	return ns ? (double)latest * NS_PER_S / (double)ns : -1;
}

void syscall_tops_sum(row_totals_list *totals, const struct model *model)
{
	const struct source source = find_source(model);
	tally_list calls = { 0 };

	totals->len = 0;
	if (!source.split)
		return;
	VEC_EACH(window, model->windows.rows)
		*VEC_PUSH(*totals) = row_totals_of(model, window);
	VEC_RESIZE(calls, source.split->subjects.len);
	VEC_EACH(row, source.split->rows) {
		const struct tally tally = tally_of(model, &source, row);

		calls.at[row->key.subject].row = row;
		add_tally(&calls.at[row->key.subject], &tally);
	}
	VEC_EACH(call, calls) {
		const struct window_row *window =
			call->row ? windows_find_kernel_row(&model->windows, WINDOW_SYSCALL,
							    call_of(&source, call->row))
				  : NULL;

		if (window && call->count >= window->count)
			totals->at[window - model->windows.rows.at] =
				(struct row_totals){ call->count, MAX(call->errors, window->errors),
						     call->wall_ns, rate_of(model, call->latest) };
	}
	VEC_FREE(calls);
}

static void draw_latest(struct pen pen, const struct model *model, uint64_t count)
{
	pen_right(&pen, count ? INK_TEXT : INK_DIM,
		  row_rate(rate_of(model, count), pen_room(&pen)).text);
}

/* The remark tells what the table leaves out. */
static void draw_rule(struct area *area, const char *title, const tally_list *tallies,
		      uint64_t unsplit, const char *hint)
{
	const size_t shown = (size_t)MAX(area->height - TABLE_HEAD, 0);
	char remark[96] = "";

	if (tallies->len > shown)
		TEXT_FORMAT(remark, "%zu of %s%s", shown, number_grouped(tallies->len).text, hint);
	if (unsplit)
		TEXT_APPEND(remark, "%s%s calls found no room", *remark ? "; " : "",
			    number_grouped(unsplit).text);
	area_rule(area, title, remark);
}

static void draw_failures(struct list *list, struct area area, const struct model *model,
			  const struct source *source, const tally_list *failures)
{
	enum {
		RATE,
		COUNT,
		ERROR,
		CALL,
		COMMAND,
		PATH,
		COLUMNS
	};
	static const struct column columns[COLUMNS] = {
		[RATE] = { "FAILS/s", 7, 2, ORDER_NONE, false, 0 },
		[COUNT] = { "FAILED", 7, 1, ORDER_NONE, false, 0 },
		[ERROR] = { " ERROR", 7, 0, ORDER_NONE, true, 0 },
		[CALL] = { "SYSCALL", 8, 1, ORDER_NONE, true, 0 },
		[COMMAND] = { "COMMAND", 8, 3, ORDER_NONE, true, 0 },
		[PATH] = { "PATH", 16, 0, ORDER_NONE, true, SPLIT_VALUE_SIZE },
	};
	/* In the pane, only the first few take room from the path. */
	const size_t measured =
		list->text ? MIN(failures->len, (size_t)area.height) : failures->len;
	struct column *column = list->columns;

	table_define(list, columns, COLUMNS);
	VEC_EACH(failure, *failures)
		list_add(list,
			 (struct row){ .key = (uint64_t)(failure->row - source->split->rows.at),
				       .label = value_of(source, failure->row, source->path),
				       .item = failure });
	for (size_t i = 0; i < measured; i++) {
		const struct split_row *row = failures->at[i].row;
		const char *const texts[] = { [ERROR] = value_of(source, row, source->error),
					      [CALL] = call_of(source, row),
					      [COMMAND] = value_of(source, row, source->command) };

		for (size_t at = ERROR; at <= COMMAND; at++)
			column[at].width =
				MAX(column[at].width,
				    MIN(text_cells(area.theme, texts[at]), area.width / 6) + 1);
	}
	if (model->ended)
		column[RATE].width = 0;
	if (source->command == SPLIT_KEYS_MAX)
		column[COMMAND].width = 0;
	table_settle(list, area);
	for (int line = 0; list_row(list, line); line++) {
		const struct tally *failure = list_row(list, line)->item;
		const char *path = value_of(source, failure->row, source->path);
		const enum ink ink = failure->routine ? INK_DIM : INK_TEXT;
		struct cells cells = table_cells(list, line);

		pen_take(&cells.at[ERROR], 1);
		draw_latest(cells.at[RATE], model, failure->latest);
		draw_count(cells.at[COUNT], failure->count);
		pen_text(&cells.at[ERROR], failure->routine ? INK_DIM : INK_WARNING,
			 value_of(source, failure->row, source->error));
		pen_text(&cells.at[CALL], ink, call_of(source, failure->row));
		pen_text(&cells.at[COMMAND], ink, value_of(source, failure->row, source->command));
		pen_text_end(&cells.at[PATH], failure->routine ? INK_DIM : INK_STRONG,
			     text_equal(path, NO_PATH) ? "" : path);
	}
}

void syscall_tops_draw_failures(struct list *list, struct area *area, int height,
				const struct model *model, const struct list *matrix)
{
	const struct source source = find_source(model);
	tally_list failures = { 0 };
	uint64_t unsplit = 0;

	list->rows.len = 0;
	if (!source.split) {
		struct area own = area_take_top(area, MIN(height, TABLE_HEAD));

		area_rule(&own, "What fails most", "");
		area_prose(&own, INK_DIM, " b splits the selected call by error and path.");
		return;
	}
	VEC_EACH(row, source.split->rows) {
		struct tally tally = tally_of(model, &source, row);

		if (!(tally.errors || row->key.is_other) ||
		    !list_admits(matrix, call_of(&source, row)) ||
		    !list_admits(list, value_of(&source, row, source.path)))
			continue;
		tally.routine = is_routine(value_of(&source, row, source.error),
					   value_of(&source, row, source.path));
		if (row->key.is_other)
			unsplit += tally.count;
		else
			*VEC_PUSH(failures) = tally;
	}
	VEC_SORT(failures, largest_first);
	struct area own = area_take_top(area, MIN(height, (int)failures.len + TABLE_HEAD));

	draw_rule(&own, "What fails most", &failures, unsplit, list->text ? "; e shows all" : "");
	if (failures.len)
		draw_failures(list, own, model, &source, &failures);
	else
		area_prose(&own, INK_DIM,
			   *list->filter || *matrix->filter ? " No failure matches."
			   : unsplit                        ? " No call that found room has failed."
							    : " No call has failed.");
	VEC_FREE(failures);
}

static int by_text(const void *first, const void *second)
{
	const struct tally *a = first, *b = second;

	return (a->text > b->text) - (a->text < b->text) ?: (a->row > b->row) - (a->row < b->row);
}

/* Leaves one tally for each value of the key, largest first. */
static void join_by_key(tally_list *tallies, size_t key)
{
	size_t kept = 0;

	VEC_EACH(tally, *tallies)
		tally->text = tally->row->key.values[key];
	VEC_SORT(*tallies, by_text);
	VEC_EACH(tally, *tallies) {
		struct tally *last = kept ? &tallies->at[kept - 1] : NULL;

		if (last && last->text == tally->text)
			add_tally(last, tally);
		else
			tallies->at[kept++] = *tally;
	}
	tallies->len = kept;
	VEC_SORT(*tallies, largest_first);
}

static void draw_paths(struct area area, const struct model *model, const struct source *source,
		       const tally_list *tallies, size_t key)
{
	enum {
		RATE,
		COUNT,
		ERRORS,
		WALL,
		VALUE,
		BAR,
		COLUMNS
	};
	const struct column columns[COLUMNS] = {
		[RATE] = { "CALLS/s", model->ended ? 0 : 7, 2, ORDER_NONE, false, 0 },
		[COUNT] = { "CALLS", 7, 1, ORDER_NONE, false, 0 },
		[ERRORS] = { "ERRORS", 7, 1, ORDER_NONE, false, 0 },
		[WALL] = { "TIME", SHORT_DURATION_WIDTH + 1, 3, ORDER_NONE, false, 0 },
		[VALUE] = { key == source->path ? " PATH" : " COMMAND", 17, 0, ORDER_NONE, true,
			    key == source->path ? SPLIT_VALUE_SIZE : 0 },
		[BAR] = { "", key == source->path ? 0 : 1, 4, ORDER_NONE, true, area.width },
	};
	struct list list = { 0 };

	table_define(&list, columns, COLUMNS);
	table_settle(&list, area);
	for (size_t i = 0; i < tallies->len && (int)i < list.area.height; i++) {
		const struct tally *tally = &tallies->at[i];
		struct cells cells = table_cells_on(&list, area_line(list.area, (int)i));

		draw_latest(cells.at[RATE], model, tally->latest);
		draw_count(cells.at[COUNT], tally->count);
		pen_right(&cells.at[ERRORS], tally->errors ? INK_WARNING : INK_DIM,
			  amount_count(tally->errors, pen_room(&cells.at[ERRORS])).text);
		draw_short_duration(cells.at[WALL], tally->wall_ns);
		pen_take(&cells.at[VALUE], 1);
		pen_text_end(&cells.at[VALUE], INK_TEXT, value_of(source, tally->row, key));
		chart_bar(cells.at[BAR], INK_CODE, (double)tally->count,
			  (double)tallies->at->count);
	}
}

void syscall_tops_draw_paths(struct area area, const struct model *model,
			     const struct window_row *window)
{
	const struct source source = find_source(model);
	bool has_paths = source.command == SPLIT_KEYS_MAX;
	char title[WINDOW_NAME_SIZE + 16];
	tally_list tallies = { 0 };
	uint64_t unsplit = 0;

	if (!source.split)
		return;
	VEC_EACH(row, source.split->rows) {
		if (!text_equal(call_of(&source, row), window->name))
			continue;
		const struct tally tally = tally_of(model, &source, row);

		if (row->key.is_other) {
			unsplit += tally.count;
		} else if (tally.count) {
			/* What stands in for a path is in parentheses, and no path is. */
			has_paths |= *value_of(&source, row, source.path) != '(';
			*VEC_PUSH(tallies) = tally;
		}
	}
	const size_t key = has_paths ? source.path : source.command;

	join_by_key(&tallies, key);
	TEXT_FORMAT(title, "%s %s", has_paths ? "Paths of" : "Who calls", window->name);
	draw_rule(&area, title, &tallies, unsplit, "; b splits");
	draw_paths(area, model, &source, &tallies, key);
	VEC_FREE(tallies);
}
