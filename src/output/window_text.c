#include "output/window_text.h"

#include <inttypes.h>

#include "base/text.h"

enum {
	FEW_ROWS = 6 /* of one kind; more of them get a line each */
};

static const struct number none = { "-" };

struct family {
	enum window_kind kind;
	bool per_thread;
	VEC(const struct window_row *) rows;
};

static struct number status_text(enum status status)
{
	struct number number;

	TEXT_COPY(number.text, status_name(status));
	return number;
}

/* The reasons above the table already speak for an event that could not be opened. */
static bool is_shown(const struct model_event *event)
{
	return model_is_listed(event) && event->info.status != STATUS_UNSUPPORTED &&
	       event->info.status != STATUS_DENIED;
}

static struct number percentile_of(const struct text_table *table, const struct event_info *info,
				   const struct histogram *histogram, unsigned percent)
{
	if (!histogram->buckets.len)
		return none;
	const struct percentile percentile = histogram_percentile(histogram, percent);

	return text_table_rounded(table, info, percentile.value, percentile.step);
}

static void add_distribution(struct text_table *table, const struct event_info *info,
			     const struct histogram *histogram)
{
	const bool any = histogram->count;

	text_table_add_cell(table, any ? text_table_figure(table, info, histogram->total) : none);
	text_table_add_cell(table, any ? text_table_figure(table, info, histogram->min) : none);
	text_table_add_cell(table, percentile_of(table, info, histogram, 50));
	text_table_add_cell(table, percentile_of(table, info, histogram, 99));
	text_table_add_cell(table, any ? text_table_figure(table, info, histogram->max) : none);
}

static void add_event_line(struct text_table *table, const struct window_row *row, size_t id)
{
	const struct event_info *info = &table->model->events.at[id].info;
	const struct window_column *column = &row->columns.at[id];
	struct line *line = text_table_add_line(table, text_table_label(table, info).text);

	if (!status_has_value(column->status)) {
		text_table_add_cell(table, status_text(column->status));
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

static void write_window(struct text_table *table, const struct family *family,
			 const struct window_row *row)
{
	static const char *const headings[] = { "total", "min", "p50", "p99", "max", "unfinished" };

	buffer_printf(table->to, "# Window '%s'", TEXT_SAFE(row->name));
	put_kind(table, family);
	buffer_printf(table->to, ": %" PRIu64 " instance%s", row->count,
		      row->count == 1 ? "" : "s");
	if (row->unfinished)
		buffer_printf(table->to, ", and %" PRIu64 " unfinished", row->unfinished);
	buffer_put(table->to, "\n");
	for (size_t i = 0; i < ARRAY_LEN(headings) - !row->unfinished; i++)
		text_table_add_heading(table, headings[i]);
	text_table_add_line(table, text_table_label(table, NULL).text);
	add_distribution(table, NULL, &row->wall_ns);
	if (row->unfinished)
		text_table_add_cell(table, text_table_figure(table, NULL, row->unfinished_ns));
	for (size_t id = 0; id < row->columns.len; id++)
		if (is_shown(&table->model->events.at[id]) && !row->columns.at[id].absent)
			add_event_line(table, row, id);
	text_table_write(table, false);
	text_table_prose(table, window_note(row));
}

static int compare_wall_time(const void *left, const void *right)
{
	const struct window_row *a = *(const struct window_row *const *)left;
	const struct window_row *b = *(const struct window_row *const *)right;

	if (a->wall_ns.total != b->wall_ns.total)
		return a->wall_ns.total > b->wall_ns.total ? -1 : 1;
	return (a > b) - (a < b);
}

static struct number total_of(const struct text_table *table, const struct window_row *row,
			      size_t id)
{
	const struct window_column *column = window_column(row, id);
	struct number number;

	if (!column)
		return id < row->columns.len && !status_has_value(row->columns.at[id].status)
			       ? status_text(row->columns.at[id].status)
			       : none;
	TEXT_FORMAT(
		number.text, "%s%s%s", column->status == STATUS_SCALED ? "~" : "",
		text_table_figure(table, &table->model->events.at[id].info, column->histogram.total)
			.text,
		column->histogram.count < row->count ? "*" : "");
	return number;
}

static bool counts_event(const struct family *family, size_t id)
{
	VEC_EACH(row, family->rows)
		if (id < (*row)->columns.len && !(*row)->columns.at[id].absent)
			return true;
	return false;
}

static void write_overview(struct text_table *table, struct family *family)
{
	VEC(size_t) ids = { 0 };

	VEC_SORT(family->rows, compare_wall_time);
	buffer_printf(table->to, "# %zu windows", family->rows.len);
	put_kind(table, family);
	buffer_put(table->to, ": totals of finished calls, by wall time\n");
	text_table_add_heading(table, "calls");
	text_table_add_heading(table, "unfinished");
	text_table_add_heading(table, text_table_label(table, NULL).text);
	text_table_add_heading(table, "p50 each");
	for (size_t id = 0; id < table->model->events.len; id++) {
		if (!is_shown(&table->model->events.at[id]) || !counts_event(family, id))
			continue;
		*VEC_PUSH(ids) = id;
		text_table_add_heading(
			table, text_table_label(table, &table->model->events.at[id].info).text);
	}
	VEC_EACH(at, family->rows) {
		const struct window_row *row = *at;

		text_table_add_line(table, row->name);
		text_table_add_cell(table, text_table_count(table, row->count));
		text_table_add_cell(table, text_table_count(table, row->unfinished));
		text_table_add_cell(table,
				    row->count ? text_table_figure(table, NULL, row->wall_ns.total)
					       : none);
		text_table_add_cell(table, percentile_of(table, NULL, &row->wall_ns, 50));
		VEC_EACH(id, ids)
			text_table_add_cell(table, total_of(table, row, *id));
	}
	text_table_write(table, true);
	VEC_FREE(ids);
	VEC_EACH(row, family->rows) {
		if (!*window_note(*row))
			continue;
		buffer_printf(table->to, "# Window '%s'\n", TEXT_SAFE((*row)->name));
		text_table_prose(table, window_note(*row));
	}
}

static void write_family(struct text_table *table, size_t start, enum window_kind kind,
			 bool per_thread)
{
	struct family family = { .kind = kind, .per_thread = per_thread };

	VEC_EACH(row, table->model->windows.rows)
		if (row->kind == kind && row->per_thread == per_thread && !row->awaited)
			*VEC_PUSH(family.rows) = row;
	if (family.rows.len > FEW_ROWS) {
		text_table_separate(table, start);
		write_overview(table, &family);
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

	if (table->layout->repeats && windows->rows.len) {
		text_table_separate(table, start);
		buffer_put(table->to, "# The windows are those of the last run.\n");
	}
	for (enum window_kind kind = 0; kind < kinds; kind++) {
		write_family(table, start, kind, false);
		write_family(table, start, kind, true);
	}
	for (enum window_kind kind = 0; kind < kinds; kind++) {
		if (!windows->costs[kind].wall_ns ||
		    !applies_to_a_row(windows, &windows->costs[kind]))
			continue;
		text_table_separate(table, start);
		write_cost(table, kind);
	}
}
