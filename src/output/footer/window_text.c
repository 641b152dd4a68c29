#include "output/footer/window_text.h"

#include <inttypes.h>

#include "base/text.h"
#include "output/footer/slowest_text.h"
#include "output/footer/time_text.h"
#include "output/footer/window_overview.h"

static const struct number none = { "-" };

struct family {
	enum window_kind kind;
	bool per_thread;
	VEC(const struct window_row *) rows;
};

static void add_distribution(struct text_table *table, const struct event_info *info,
			     const struct histogram *histogram)
{
	const bool any = histogram->count;

	text_table_add_cell(table, any ? text_table_figure(table, info, histogram->total) : none);
	text_table_add_cell(table, any ? text_table_figure(table, info, histogram->min) : none);
	text_table_add_cell(table, text_table_percentile(table, info, histogram, 50));
	text_table_add_cell(table, text_table_percentile(table, info, histogram, 99));
	text_table_add_cell(table, any ? text_table_figure(table, info, histogram->max) : none);
}

static void add_event_line(struct text_table *table, const struct window_row *row, size_t id)
{
	const struct event_info *info = &table->model->events.at[id].info;
	const struct window_column *column = &row->columns.at[id];
	struct line *line = text_table_add_line(table, text_table_label(table, info).text);

	if (!status_has_value(column->status)) {
		text_table_add_cell(table, text_table_status(column->status));
		return;
	}
	add_distribution(table, info, &column->histogram);
	if (row->unfinished)
		text_table_add_cell(table, text_table_figure(table, info, column->unfinished));
	if (info->unit[0])
		TEXT_APPEND(line->remark, " %s", TEXT_SAFE(info->unit));
	if (column->status != STATUS_COUNTED)
		TEXT_APPEND(line->remark, " (%s)", status_name(column->status));
	if (column->histogram.count < row->count)
		TEXT_APPEND(line->remark, " (in %" PRIu64 " of them)", column->histogram.count);
}

/* A control window goes without saying. */
static void put_kind(const struct text_table *table, const struct family *family)
{
	if (family->kind != WINDOW_CONTROL)
		buffer_printf(table->to, " (%s%s)",
			      names_window_kind(&table->model->names, family->kind),
			      family->per_thread ? "" : ", covering the whole target");
}

static void write_title(const struct text_table *table, const struct family *family,
			const struct window_row *row)
{
	buffer_printf(table->to, "# Window '%s'", TEXT_SAFE(row->name));
	put_kind(table, family);
	buffer_printf(table->to, ": %" PRIu64 " instance%s", row->count,
		      row->count == 1 ? "" : "s");
	if (row->has_errors)
		buffer_printf(table->to, ", %" PRIu64 " error%s", row->errors,
			      row->errors == 1 ? "" : "s");
	if (row->unfinished)
		buffer_printf(table->to, ", and %" PRIu64 " unfinished", row->unfinished);
	buffer_printf(table->to, "%s\n", text_table_runs(table).text);
}

static void write_window(struct text_table *table, const struct family *family,
			 const struct window_row *row)
{
	static const char *const headings[] = { "total", "min", "p50", "p99", "max", "unfinished" };

	write_title(table, family, row);
	for (size_t i = 0; i < ARRAY_LEN(headings) - !row->unfinished; i++)
		text_table_add_heading(table, headings[i]);
	text_table_add_line(table, text_table_label(table, NULL).text);
	add_distribution(table, NULL, &row->wall_ns);
	if (row->unfinished)
		text_table_add_cell(table, text_table_figure(table, NULL, row->unfinished_ns));
	for (size_t id = 0; id < row->columns.len; id++)
		if (text_table_shows(&table->model->events.at[id]) && !row->columns.at[id].absent)
			add_event_line(table, row, id);
	text_table_write(table, false);
	text_table_prose(table, window_note(row));
	time_text_of_row(table, row);
	slowest_text_write(table, row);
}

static int compare_wall_time(const void *left, const void *right)
{
	const struct window_row *a = *(const struct window_row *const *)left;
	const struct window_row *b = *(const struct window_row *const *)right;

	if (a->wall_ns.total != b->wall_ns.total)
		return a->wall_ns.total > b->wall_ns.total ? -1 : 1;
	return (a > b) - (a < b);
}

struct ranked_row {
	const struct window_row *row;
	uint64_t busy_ns;
};

static int compare_ranked(const void *left, const void *right)
{
	const struct ranked_row *a = left, *b = right;

	if (a->busy_ns != b->busy_ns)
		return a->busy_ns > b->busy_ns ? -1 : 1;
	return compare_wall_time(&a->row, &b->row);
}

static void write_details(struct text_table *table, size_t start, const struct family *family)
{
	const bool timed = time_table_is_on(&table->model->time);
	VEC(struct ranked_row) order = { 0 };
	size_t opened = 0;

	/* The syscall with the most wall time is usually the one that waits for work. */
	VEC_EACH(row, family->rows)
		*VEC_PUSH(order) =
			(struct ranked_row){ *row, family->kind == WINDOW_SYSCALL
							   ? time_text_busy_ns(table->model, *row)
							   : 0 };
	VEC_SORT(order, compare_ranked);
	VEC_EACH(ranked, order) {
		const struct window_row *row = ranked->row;
		const bool has_more = timed || slowest_text_applies(row);

		if (has_more && opened++ < table->folding->opened_rows) {
			text_table_separate(table, start);
			write_title(table, family, row);
			text_table_prose(table, window_note(row));
			if (table->folding->row_waits || !slowest_text_applies(row))
				time_text_of_row(table, row);
			slowest_text_write(table, row);
			table->folded |= !table->folding->row_waits;
			continue;
		}
		table->folded |= has_more;
		if (*window_note(row)) {
			buffer_printf(table->to, "# Window '%s'\n", TEXT_SAFE(row->name));
			text_table_prose(table, window_note(row));
		}
	}
	VEC_FREE(order);
}

static void write_overview(struct text_table *table, size_t start, struct family *family)
{
	VEC_SORT(family->rows, compare_wall_time);
	buffer_printf(table->to, "# %zu windows", family->rows.len);
	put_kind(table, family);
	buffer_printf(table->to, ": totals of finished calls%s, by wall time\n",
		      text_table_runs(table).text);
	family->rows.len = window_overview_write(table, family->rows.at, family->rows.len);
	write_details(table, start, family);
}

static void write_family(struct text_table *table, size_t start, enum window_kind kind,
			 bool per_thread)
{
	struct family family = { .kind = kind, .per_thread = per_thread };

	VEC_EACH(row, table->model->windows.rows)
		if (row->kind == kind && row->per_thread == per_thread && !row->awaited)
			*VEC_PUSH(family.rows) = row;
	if (family.rows.len > table->folding->window_blocks) {
		text_table_separate(table, start);
		write_overview(table, start, &family);
	} else {
		VEC_EACH(row, family.rows) {
			text_table_separate(table, start);
			write_window(table, &family, *row);
		}
	}
	VEC_FREE(family.rows);
}

static void write_cost(struct text_table *table, enum window_kind kind)
{
	const struct window_cost *cost = &table->model->windows.costs[kind];

	buffer_put(table->to, "# An empty ");
	if (kind != WINDOW_CONTROL)
		buffer_printf(table->to, "%s ", names_window_kind(&table->model->names, kind));
	if (!table->folding->side_tables) {
		buffer_printf(table->to, "window costs %s, which is not subtracted.\n",
			      text_table_rounded(table, NULL, cost->wall_ns, cost->wall_step).text);
		table->folded = true;
		return;
	}
	buffer_put(table->to, "window costs this much, which is not subtracted:\n");
	text_table_add_line(table, text_table_label(table, NULL).text);
	text_table_add_cell(table, text_table_rounded(table, NULL, cost->wall_ns, cost->wall_step));
	for (size_t id = 0; id < cost->values.len; id++) {
		const struct model_event *event = &table->model->events.at[id];
		const struct window_value value = cost->values.at[id].value;

		if (!model_is_listed(event) || value.absent || !status_has_value(value.status))
			continue;
		text_table_add_line(table, text_table_label(table, &event->info).text);
		text_table_add_cell(table, text_table_rounded(table, &event->info, value.number,
							      cost->values.at[id].step));
	}
	text_table_write(table, false);
}

static bool applies_to_a_row(const struct window_table *windows, const struct window_cost *cost)
{
	VEC_EACH(row, windows->rows)
		if (window_cost(windows, row) == cost)
			return true;
	return false;
}

void window_text_write(struct text_table *table, size_t start)
{
	const struct window_table *windows = &table->model->windows;
	const uint32_t kinds = names_count(&table->model->names, NAMES_OF_WINDOW_KINDS);

	for (enum window_kind kind = 0; kind < kinds; kind++) {
		write_family(table, start, kind, false);
		write_family(table, start, kind, true);
	}
	for (enum window_kind kind = 0; kind < kinds; kind++) {
		if (!windows->costs[kind].wall_ns ||
		    !applies_to_a_row(windows, &windows->costs[kind]))
			continue;
		if (table->folding->side_tables)
			text_table_separate(table, start);
		write_cost(table, kind);
	}
}
