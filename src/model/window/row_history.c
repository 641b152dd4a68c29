#include "model/window/row_history.h"

#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "model/model.h"

enum {
	LONG_DEPTH = HISTORY_LENGTH + 1,
	SHORT_DEPTH = 2,
};

static uint64_t *amount_at(const struct row_history *history, size_t series, uint64_t refresh)
{
	return &history->amounts.at[series * history->depth + refresh % history->depth];
}

static bool holds(const struct row_history *history, uint64_t refresh)
{
	return refresh <= history->newest && history->newest - refresh < history->depth;
}

static uint64_t amount_in(const struct row_history *history, size_t series, uint64_t refresh)
{
	return series < history->totals.len && holds(history, refresh)
		       ? *amount_at(history, series, refresh)
		       : 0;
}

/* Only a history that changes is brought up to date, so that idle rows cost a refresh nothing. */
static void advance(struct row_history *history, uint64_t refresh, size_t series_count)
{
	const uint64_t skipped = MIN(refresh - history->newest, history->depth);

	for (size_t series = 0; series < history->totals.len; series++)
		for (uint64_t back = 0; back < skipped; back++)
			*amount_at(history, series, refresh - back) = 0;
	history->newest = refresh;
	if (series_count > history->totals.len) {
		VEC_RESIZE(history->totals, series_count);
		VEC_RESIZE(history->amounts, series_count * history->depth);
	}
}

/* Enters what the total has gained, under the newest refresh. */
static void raise_total(struct row_history *history, size_t series, uint64_t total)
{
	if (total <= history->totals.at[series])
		return;
	*amount_at(history, series, history->newest) += total - history->totals.at[series];
	history->totals.at[series] = total;
}

static void forget_open(struct refresh_log *log, size_t index)
{
	struct open_history *open = &log->open.at[index];

	row_history_free(&open->history);
	memmove(open, open + 1, (--log->open.len - index) * sizeof(*open));
}

/* A value that the row's figures leave out is left out here too. */
static bool is_counted(const struct window_instance *closed, size_t series)
{
	if (series < ROW_SERIES_EVENTS)
		return true;
	const struct window_value *value = &closed->values.at[series - ROW_SERIES_EVENTS];

	return !value->absent && !value->partial && status_has_value(value->status);
}

/* Moves what the window gathered while it was open into the history of its row. */
static void take_over_open(struct refresh_log *log, struct window_row *row,
			   const struct window_instance *closed)
{
	struct row_history *to = &row->history;

	VEC_EACH(open, log->open) {
		if (open->start_ns != closed->start_ns || !text_equal(open->name, row->name))
			continue;
		for (size_t series = 0; series < open->history.totals.len; series++) {
			if (!is_counted(closed, series))
				continue;
			to->totals.at[series] += open->history.totals.at[series];
			for (uint64_t back = 0; back < to->depth && back <= to->newest; back++)
				*amount_at(to, series, to->newest - back) +=
					amount_in(&open->history, series, to->newest - back);
		}
		forget_open(log, (size_t)(open - log->open.at));
		return;
	}
}

void row_history_update(struct window_table *table, struct window_row *row,
			const struct window_instance *closed)
{
	struct refresh_log *log = &table->refreshes;
	struct row_history *history = &row->history;

	if (!history->depth)
		history->depth =
			log->long_histories++ < ROW_HISTORIES_MAX ? LONG_DEPTH : SHORT_DEPTH;
	advance(history, log->count, ROW_SERIES_EVENTS + row->columns.len);
	if (closed)
		take_over_open(log, row, closed);
	raise_total(history, ROW_SERIES_INSTANCES, row->count);
	raise_total(history, ROW_SERIES_ERRORS, row->errors);
	raise_total(history, ROW_SERIES_WALL_NS, row->wall_ns.total + row->unfinished_ns);
	for (size_t id = 0; id < row->columns.len; id++)
		raise_total(history, ROW_SERIES_EVENTS + id,
			    row->columns.at[id].histogram.total + row->columns.at[id].unfinished);
}

static bool is_innermost(const struct model *model, const struct open_history *open)
{
	return model->gate.depth && open->start_ns == model->gate.start_ns &&
	       text_equal(open->name, model->gate.name);
}

void row_history_follow_gate(struct model *model)
{
	struct refresh_log *log = &model->windows.refreshes;

	VEC_EACH(open, log->open)
		if (is_innermost(model, open))
			return;
	if (!model->gate.depth || log->open.len == OPEN_WINDOWS_MAX)
		return;
	struct open_history *open = VEC_PUSH(log->open);

	TEXT_COPY(open->name, model->gate.name);
	open->start_ns = model->gate.start_ns;
	open->history.depth = LONG_DEPTH;
}

/*
 * The gate tells how far only the innermost window has come. An outer one holds all that was
 * counted in a refresh that it spans, and learns of the rest when it is innermost again or closes.
 */
static void extend_open(const struct model *model, struct open_history *open)
{
	const uint64_t now_ns = model->spans[SPAN_REFRESH].to_ns;
	struct row_history *history = &open->history;

	advance(history, model->windows.refreshes.count, ROW_SERIES_EVENTS + model->events.len);
	raise_total(history, ROW_SERIES_WALL_NS, now_ns - MIN(now_ns, open->start_ns));
	for (size_t id = 0; id < model->events.len; id++) {
		const struct model_event *event = &model->events.at[id];
		const size_t series = ROW_SERIES_EVENTS + id;

		if (is_innermost(model, open))
			raise_total(history, series, event->in_window.number);
		else if (open->start_ns <= model->spans[SPAN_REFRESH].from_ns)
			raise_total(history, series,
				    history->totals.at[series] +
					    model_value(event, SPAN_REFRESH).number);
	}
}

void row_history_end_refresh(struct model *model)
{
	struct refresh_log *log = &model->windows.refreshes;

	/* The record of a window's closing may have been dropped. */
	for (size_t i = log->open.len; i--;)
		if (!model->gate.depth || log->open.at[i].start_ns > model->gate.start_ns ||
		    (log->open.len > model->gate.depth && !is_innermost(model, &log->open.at[i])))
			forget_open(log, i);
	VEC_EACH(open, log->open)
		extend_open(model, open);
	log->ends_ns[++log->count % ARRAY_LEN(log->ends_ns)] = model->spans[SPAN_REFRESH].to_ns;
}

bool row_history_is_long(const struct window_row *row)
{
	return row->history.depth != SHORT_DEPTH;
}

size_t row_history_length(const struct model *model, const struct window_row *row)
{
	return MIN(model->windows.refreshes.count,
		   row_history_is_long(row) ? (uint64_t)HISTORY_LENGTH : 1);
}

struct period row_history_period(const struct model *model, size_t age)
{
	const struct refresh_log *log = &model->windows.refreshes;

	return (struct period){ log->ends_ns[(log->count - age - 1) % ARRAY_LEN(log->ends_ns)],
				log->ends_ns[(log->count - age) % ARRAY_LEN(log->ends_ns)] };
}

uint64_t row_history_value(const struct model *model, const struct window_row *row, size_t series,
			   size_t age)
{
	const struct refresh_log *log = &model->windows.refreshes;

	if (age >= row_history_length(model, row))
		return 0;
	uint64_t value = amount_in(&row->history, series, log->count - 1 - age);

	VEC_EACH(open, log->open)
		if (!row->per_thread && text_equal(open->name, row->name))
			value += amount_in(&open->history, series, log->count - 1 - age);
	return value;
}

double row_history_rate(const struct model *model, const struct window_row *row, size_t series,
			size_t age)
{
	if (age >= row_history_length(model, row) || row->awaited)
		return -1;
	struct period period = row_history_period(model, age);

	if (series >= ROW_SERIES_EVENTS) {
		const size_t id = series - ROW_SERIES_EVENTS;

		if (!window_column(row, id))
			return -1;
		period.from_ns = MAX(period.from_ns, model->events.at[id].added_ns);
	}
	if (period.to_ns <= period.from_ns)
		return -1;
	return (double)row_history_value(model, row, series, age) * NS_PER_S /
	       (double)(period.to_ns - period.from_ns);
}

void row_history_unshare(struct row_history *history)
{
	VEC_UNSHARE(history->totals);
	VEC_UNSHARE(history->amounts);
}

void row_history_free(struct row_history *history)
{
	VEC_FREE(history->totals);
	VEC_FREE(history->amounts);
}
