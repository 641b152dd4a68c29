#include "output/interval_windows.h"

#include <sys/param.h>

#include "base/text.h"

/* The instances of one row that closed in the interval. */
struct closed {
	const struct window_row *row;
	struct histogram wall_ns;
	uint64_t errors;
};

static int compare_closed(const void *first, const void *second)
{
	const struct closed *a = first, *b = second;

	if (a->wall_ns.total != b->wall_ns.total)
		return a->wall_ns.total < b->wall_ns.total ? 1 : -1;
	return (a->row > b->row) - (a->row < b->row);
}

static void write_line(const struct text_table *table, const char *stamp,
		       const struct closed *closed)
{
	const struct histogram *wall_ns = &closed->wall_ns;

	buffer_printf(table->to, "#%15s %18s calls %-19s  p50 %9s  p99 %9s  max %9s", stamp,
		      text_table_count(table, wall_ns->count).text, TEXT_SAFE(closed->row->name),
		      text_table_percentile(table, NULL, wall_ns, 50).text,
		      text_table_percentile(table, NULL, wall_ns, 99).text,
		      text_table_percentile(table, NULL, wall_ns, 100).text);
	if (closed->row->has_errors)
		buffer_printf(table->to, "  errors %s",
			      text_table_count(table, closed->errors).text);
	buffer_put(table->to, "\n");
}

void interval_windows_write(struct interval_windows *windows, const struct text_table *table,
			    const char *stamp)
{
	const struct window_table *now = &table->model->windows;
	VEC(struct closed) list = { 0 };

	VEC_RESIZE(windows->before, now->rows.len);
	VEC_EACH(row, now->rows) {
		struct interval_mark *before = &windows->before.at[row - now->rows.at];

		if (row->wall_ns.count <= before->wall_ns.count)
			continue;
		*VEC_PUSH(list) =
			(struct closed){ row, histogram_since(&row->wall_ns, &before->wall_ns),
					 row->errors - MIN(before->errors, row->errors) };
		struct histogram copy = row->wall_ns;

		VEC_UNSHARE(copy.buckets);
		VEC_FREE(before->wall_ns.buckets);
		*before = (struct interval_mark){ copy, row->errors };
	}
	VEC_SORT(list, compare_closed);
	VEC_EACH(closed, list) {
		write_line(table, stamp, closed);
		VEC_FREE(closed->wall_ns.buckets);
	}
	VEC_FREE(list);
}

void interval_windows_free(struct interval_windows *windows)
{
	VEC_EACH(before, windows->before)
		VEC_FREE(before->wall_ns.buckets);
	VEC_FREE(windows->before);
}
