#include "output/footer/window_overview.h"

#include <sys/param.h>

#include "base/text.h"
#include "output/footer/time_text.h"

enum {
	FEW_EVENTS = 2 /* their counts are never folded away */
};

static const struct number none = { "-" };

struct overview {
	VEC(const struct window_row *) rows;
	VEC(size_t) events; /* the ids of those that any row counts */
};

static struct number total_of(const struct text_table *table, const struct window_row *row,
			      size_t id)
{
	const struct window_column *column = window_column(row, id);
	struct number number;

	if (!column)
		return id < row->columns.len && !status_has_value(row->columns.at[id].status)
			       ? text_table_status(row->columns.at[id].status)
			       : none;
	TEXT_FORMAT(
		number.text, "%s%s%s", column->status == STATUS_SCALED ? "~" : "",
		text_table_figure(table, &table->model->events.at[id].info, column->histogram.total)
			.text,
		column->histogram.count < row->count ? "*" : "");
	return number;
}

static bool counts_event(const struct overview *overview, size_t id)
{
	VEC_EACH(row, overview->rows)
		if (id < (*row)->columns.len && !(*row)->columns.at[id].absent)
			return true;
	return false;
}

/* The rows past those shown, as one. It has their totals and their longest, and no percentiles. */
static struct window_row sum_rest(const struct overview *overview, size_t shown, size_t events)
{
	struct window_row sum = { .has_errors = true };

	TEXT_FORMAT(sum.name, "(%zu more)", overview->rows.len - shown);
	VEC_RESIZE(sum.columns, events);
	for (size_t i = shown; i < overview->rows.len; i++) {
		const struct window_row *row = overview->rows.at[i];

		sum.count += row->count;
		sum.errors += row->errors;
		sum.has_errors &= row->has_errors;
		sum.unfinished += row->unfinished;
		sum.wall_ns.total += row->wall_ns.total;
		sum.wall_ns.max = MAX(sum.wall_ns.max, row->wall_ns.max);
		for (enum time_part part = 0; part < TIME_PARTS; part++)
			sum.time.parts[part] += row->time.parts[part];
		VEC_EACH(id, overview->events) {
			const struct window_column *column = window_column(row, *id);
			struct window_column *to = &sum.columns.at[*id];

			if (!column)
				continue;
			to->histogram.count += column->histogram.count;
			to->histogram.total += column->histogram.total;
			if (to->status != STATUS_SCALED)
				to->status = column->status;
		}
	}
	return sum;
}

static void add_count_headings(struct text_table *table, const struct overview *overview)
{
	VEC_EACH(id, overview->events)
		text_table_add_heading(
			table, text_table_label(table, &table->model->events.at[*id].info).text);
}

static void add_counts(struct text_table *table, const struct overview *overview,
		       const struct window_row *row)
{
	VEC_EACH(id, overview->events)
		text_table_add_cell(table, total_of(table, row, *id));
}

/* A wall time's figures, and `with_counts` each event's total. */
static void write_lengths(struct text_table *table, const struct overview *overview,
			  bool with_counts)
{
	bool unfinished = with_counts, errors = false;

	VEC_EACH(row, overview->rows) {
		unfinished |= (*row)->unfinished != 0;
		errors |= (*row)->has_errors;
	}
	text_table_add_heading(table, "calls");
	if (errors)
		text_table_add_heading(table, "errors");
	if (unfinished)
		text_table_add_heading(table, "unfinished");
	text_table_add_heading(table, text_table_label(table, NULL).text);
	text_table_add_heading(table, "p50");
	text_table_add_heading(table, "p99");
	text_table_add_heading(table, "max");
	if (with_counts)
		add_count_headings(table, overview);
	VEC_EACH(at, overview->rows) {
		const struct window_row *row = *at;

		text_table_add_line(table, row->name);
		text_table_add_cell(table, text_table_count(table, row->count));
		if (errors)
			text_table_add_cell(table, row->has_errors
							   ? text_table_count(table, row->errors)
							   : none);
		if (unfinished)
			text_table_add_cell(table, text_table_count(table, row->unfinished));
		text_table_add_cell(table, row->count ? number_duration(row->wall_ns.total) : none);
		text_table_add_cell(table, text_table_percentile(table, NULL, &row->wall_ns, 50));
		text_table_add_cell(table, text_table_percentile(table, NULL, &row->wall_ns, 99));
		text_table_add_cell(table, row->count ? number_duration(row->wall_ns.max) : none);
		if (with_counts)
			add_counts(table, overview, row);
	}
	text_table_write(table, with_counts);
}

static void write_counts(struct text_table *table, const struct overview *overview)
{
	if (!table->folding->side_tables && overview->events.len > FEW_EVENTS) {
		table->folded = true;
		return;
	}
	if (!overview->events.len)
		return;
	add_count_headings(table, overview);
	VEC_EACH(row, overview->rows) {
		text_table_add_line(table, (*row)->name);
		add_counts(table, overview, *row);
	}
	text_table_write(table, true);
}

size_t window_overview_write(struct text_table *table, const struct window_row *const *rows,
			     size_t count)
{
	const struct model *model = table->model;
	const size_t shown = folding_shown(table, count, table->folding->window_rows);
	const bool timed = time_table_is_on(&model->time);
	struct overview overview = { 0 };

	for (size_t i = 0; i < count; i++)
		*VEC_PUSH(overview.rows) = rows[i];
	for (size_t id = 0; id < model->events.len; id++)
		if (text_table_shows(&model->events.at[id]) && counts_event(&overview, id))
			*VEC_PUSH(overview.events) = id;
	struct window_row rest = sum_rest(&overview, shown, model->events.len);

	overview.rows.len = shown;
	if (shown < count)
		*VEC_PUSH(overview.rows) = &rest;
	write_lengths(table, &overview, !timed);
	if (timed) {
		time_text_of_rows(table, overview.rows.at, overview.rows.len);
		write_counts(table, &overview);
	}
	VEC_FREE(rest.columns);
	VEC_FREE(overview.rows);
	VEC_FREE(overview.events);
	return shown;
}
