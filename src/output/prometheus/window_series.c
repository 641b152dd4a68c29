#include "output/prometheus/window_series.h"

#include "base/text.h"
#include "output/prometheus/time_series.h"

/* From about a microsecond to about a minute. */
enum {
	FIRST_BOUND_BITS = 10,
	LAST_BOUND_BITS = 36,
};

static void add_bucket(struct exposition *set, const char *bound, uint64_t count)
{
	const size_t before = exposition_push_label(set, "le", bound);

	exposition_add_part(set, METRIC_WINDOW_DURATION, "_bucket", exposition_whole(count));
	set->labels.len = before;
}

/*
 * Each bound is a nanosecond short of a power of two. No bucket of the model or of the kernel
 * reaches across such a bound, so every count is exact, as it could not be for a round one.
 */
static void add_durations(struct exposition *set, const struct histogram *wall_ns)
{
	uint64_t count = 0;
	size_t next = 0;

	for (unsigned bits = FIRST_BOUND_BITS; bits <= LAST_BOUND_BITS; bits++) {
		const uint64_t bound_ns = (UINT64_C(1) << bits) - 1;

		while (next < wall_ns->buckets.len && wall_ns->buckets.at[next].most <= bound_ns)
			count += wall_ns->buckets.at[next++].count;
		add_bucket(set, number_fixed(bound_ns, 9).text, count);
	}
	add_bucket(set, "+Inf", wall_ns->count);
	exposition_add_part(set, METRIC_WINDOW_DURATION, "_sum",
			    exposition_seconds(wall_ns->total));
	exposition_add_part(set, METRIC_WINDOW_DURATION, "_count",
			    exposition_whole(wall_ns->count));
}

static void add_row(const struct event_series *events, struct exposition *set,
		    const struct model *model, const struct window_row *row)
{
	add_durations(set, &row->wall_ns);
	exposition_add(set, METRIC_WINDOW_UNFINISHED, exposition_whole(row->unfinished));
	if (row->has_errors)
		exposition_add(set, METRIC_WINDOW_ERRORS, exposition_whole(row->errors));
	for (size_t id = 0; id < model->events.len; id++) {
		const struct window_column *column = window_column(row, id);

		if (column && model_is_listed(&model->events.at[id]))
			event_series_add_count(events, set, model, id, METRIC_WINDOW_EVENT,
					       column->histogram.total);
	}
	time_series_add_window(set, model, row);
}

struct ranked_row {
	const struct window_row *row;
};

static int compare_rows(const void *first, const void *second)
{
	const struct window_row *a = ((const struct ranked_row *)first)->row,
				*b = ((const struct ranked_row *)second)->row;

	if (a->count != b->count)
		return a->count < b->count ? 1 : -1;
	return (a > b) - (a < b);
}

void window_series_add(struct intern *admitted, const struct event_series *events,
		       struct exposition *set, const struct model *model)
{
	VEC(struct ranked_row) ranking = { 0 };

	/* Where one update brings more names than there is room for, the most frequent get it. */
	VEC_EACH(row, model->windows.rows)
		if (!row->awaited)
			VEC_PUSH(ranking)->row = row;
	VEC_SORT(ranking, compare_rows);
	VEC_EACH(ranked, ranking) {
		const struct window_row *row = ranked->row;
		const size_t before = exposition_push_label(
			set, "kind", names_window_kind(&model->names, row->kind));
		const size_t nameless = exposition_push_label(set, "window", row->name);

		if (!text_equal(row->name, WINDOW_OVERFLOW) &&
		    !exposition_admit(set, admitted, WINDOW_SERIES_NAMES_MAX)) {
			set->labels.len = nameless;
			exposition_push_label(set, "window", WINDOW_OVERFLOW);
		}
		add_row(events, set, model, row);
		set->labels.len = before;
	}
	VEC_FREE(ranking);
}
