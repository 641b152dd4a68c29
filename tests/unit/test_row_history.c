/* What fell in a row's windows in each refresh. */
#include "base/clock.h"
#include "base/text.h"
#include "tests/unit/feed.h"
#include "tests/unit/suites.h"

enum {
	FAULTS = ROW_SERIES_EVENTS
};

static void refresh(struct model *model, uint64_t second, uint64_t faults)
{
	feed_reading(model, second * NS_PER_S, READING_REFRESH,
		     COUNTS(EXACTLY(faults), EXACTLY(0)));
}

static void tell_gate(struct model *model, const char *name, uint32_t depth, uint64_t start_ns,
		      uint64_t faults)
{
	struct record_gate record = { .head.type = RECORD_GATE,
				      .gate = { .depth = depth, .start_ns = start_ns } };
	const struct count counts[] = { EXACTLY(faults), EXACTLY(0) };

	TEXT_COPY(record.gate.name, name);
	ck_assert_int_eq(feed_try(model, &record, sizeof(record), counts, sizeof(counts)), 0);
}

/* So far there were `count` instances, each of 10 ns and 3 faults. */
static void tell_row(struct model *model, const char *name, uint64_t count)
{
	struct record_row row = { .kind = WINDOW_REGION, .count = count };

	TEXT_COPY(row.name, name);
	ck_assert_int_eq(
		feed_row(model, row, WORDS(COLUMN(ROW_WALL_TIME, count, 10), COLUMN(0, count, 3))),
		0);
}

/* Oldest first. */
static void expect(const struct model *model, size_t position, size_t series, const char *expected)
{
	const struct window_row *row = &model->windows.rows.at[position];
	char text[256] = "";

	for (size_t age = row_history_length(model, row); age--;)
		TEXT_APPEND(text, "%.0f%s", row_history_rate(model, row, series, age),
			    age ? " " : "");
	ck_assert_str_eq(text, expected);
}

START_TEST(a_kernel_row_gains_in_the_refresh_that_tells_of_it)
{
	struct model model = feed_engine_model(), copy;

	refresh(&model, 1, 0);
	tell_row(&model, "request", 2);
	refresh(&model, 2, 6);
	refresh(&model, 3, 6);
	tell_row(&model, "request", 12);
	refresh(&model, 5, 36);
	model_copy(&copy, &model);
	tell_row(&model, "request", 13);
	expect(&model, 0, FAULTS, "0 6 0 15");
	refresh(&model, 6, 39);
	expect(&model, 0, ROW_SERIES_INSTANCES, "0 2 0 5 1");
	model_free(&model);
	expect(&copy, 0, ROW_SERIES_WALL_NS, "0 20 0 50");
	expect(&copy, 0, FAULTS + 1, "-1 -1 -1 -1");
	model_free(&copy);
}
END_TEST

START_TEST(control_windows_count_as_they_go)
{
	struct model model = feed_engine_model();

	tell_gate(&model, "outer", 1, 5, 10);
	refresh(&model, 1, 10);
	tell_gate(&model, "inner", 2, NS_PER_S + 5, 20);
	refresh(&model, 2, 31);
	feed_window(&model, "inner", NS_PER_S + 5, 2 * NS_PER_S + 5, 0,
		    COUNTS(EXACTLY(24), EXACTLY(0)));
	feed_window(&model, "outer", 5, 2 * NS_PER_S + 9, 0, COUNTS(EXACTLY(37), EXACTLY(0)));
	tell_gate(&model, "inner", 1, 2 * NS_PER_S + 20, 100);
	refresh(&model, 3, 137);
	expect(&model, 0, FAULTS, "0 20 104");
	expect(&model, 1, FAULTS, "10 21 6");
	expect(&model, 1, ROW_SERIES_INSTANCES, "0 0 1");
	model_free(&model);
}
END_TEST

START_TEST(old_refreshes_and_later_rows_are_forgotten)
{
	struct model model = feed_engine_model();

	for (size_t i = 0; i <= ROW_HISTORIES_MAX; i++)
		tell_row(&model, number_plain(i).text, 7);
	refresh(&model, 1, 0);
	expect(&model, ROW_HISTORIES_MAX, ROW_SERIES_INSTANCES, "7");
	for (uint64_t second = 2; second <= HISTORY_LENGTH; second++)
		refresh(&model, second, 0);
	expect(&model, ROW_HISTORIES_MAX, ROW_SERIES_INSTANCES, "0");
	const struct window_row *row = model.windows.rows.at;

	ck_assert(row_history_is_long(row) && !row_history_is_long(row + ROW_HISTORIES_MAX));
	ck_assert(row_history_rate(&model, row, ROW_SERIES_INSTANCES, HISTORY_LENGTH - 1) == 7);
	refresh(&model, HISTORY_LENGTH + 1, 0);
	tell_row(&model, "0", 8);
	refresh(&model, HISTORY_LENGTH + 2, 0);
	for (size_t age = 0; age < HISTORY_LENGTH; age++)
		ck_assert_uint_eq(row_history_value(&model, row, ROW_SERIES_INSTANCES, age), !age);
	model_free(&model);
}
END_TEST

SUITE(row_history, a_kernel_row_gains_in_the_refresh_that_tells_of_it,
      control_windows_count_as_they_go, old_refreshes_and_later_rows_are_forgotten);
