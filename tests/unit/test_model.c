#include <errno.h>

#include "base/clock.h"
#include "base/text.h"
#include "tests/unit/feed.h"
#include "tests/unit/suites.h"

static struct model counting_faults(void)
{
	struct model model = { 0 };

	feed_whole_slot(&model);
	feed_event(&model, "faults", STATUS_COUNTED);
	return model;
}

START_TEST(each_span_keeps_its_own_start)
{
	struct model model = counting_faults();
	const struct model_event *faults = model_find(&model, "page-faults");

	feed_reading(&model, 1 * NS_PER_S, READING_INTERVAL | READING_REFRESH, COUNTS(EXACTLY(10)));
	feed_reading(&model, 2 * NS_PER_S, READING_INTERVAL, COUNTS(EXACTLY(30)));
	feed_reading(&model, 3 * NS_PER_S, READING_REFRESH, COUNTS(EXACTLY(70)));
	ck_assert_uint_eq(model_value(faults, SPAN_RUN).number, 70);
	ck_assert_uint_eq(model_value(faults, SPAN_INTERVAL).number, 20);
	ck_assert_uint_eq(model_value(faults, SPAN_REFRESH).number, 60);
	ck_assert_double_eq(faults->history[1], 30);
	for (uint64_t i = 1; i <= HISTORY_LENGTH; i++)
		feed_reading(&model, (3 + i) * NS_PER_S, READING_REFRESH, COUNTS(EXACTLY(70 + i)));
	ck_assert_uint_eq(faults->history_length, HISTORY_LENGTH);
	ck_assert_double_eq(faults->history[0], 1);
	model_free(&model);
}
END_TEST

START_TEST(bad_records_change_nothing)
{
	struct model model = counting_faults(), before;
	const struct event_info good = model.events.at[0].info;
	const struct record_event events[] = {
		{ { .type = RECORD_EVENT }, 2, good },
		{ { .type = RECORD_EVENT }, 1, { .slot_count = 0 } },
		{ { .type = RECORD_EVENT }, 1, { .slot_first = UINT32_MAX, .slot_count = 1 } },
		{ { .type = RECORD_EVENT }, 1, { .slot_count = 1, .status = 99 } },
		{ { .type = RECORD_EVENT },
		  1,
		  { .slot_count = 1, .role = ROLE_PART, .parent = 1 } },
	};
	const struct record_reading earlier = { .head = { 0, RECORD_READING, 0, 5 } };
	const struct record_reading later = { .head = { 0, RECORD_READING, 0, 50 } };
	const struct record_window backwards = { { 0, RECORD_WINDOW, 0, 5 }, .start_ns = 6 };
	const struct record message = { .type = RECORD_MESSAGE };
	const struct count counts[2] = { EXACTLY(9), EXACTLY(9) };

	feed_reading(&model, 10, 0, COUNTS(EXACTLY(1)));
	before = model;
	for (size_t i = 0; i < ARRAY_LEN(events); i++)
		ck_assert_int_eq(feed_try(&model, &events[i], sizeof(events[i]), NULL, 0),
				 -EBADMSG);
	ck_assert_int_eq(feed_try(&model, &earlier, sizeof(earlier), counts, sizeof(*counts)),
			 -EBADMSG);
	ck_assert_int_eq(feed_try(&model, &later, sizeof(later), counts, sizeof(counts)), -EBADMSG);
	ck_assert_int_eq(feed_try(&model, &backwards, sizeof(backwards), counts, sizeof(*counts)),
			 -EBADMSG);
	ck_assert_int_eq(feed_try(&model, &message, sizeof(message), "unending", 8), -EBADMSG);
	for (uint16_t type = 0; type < 100; type++) {
		const struct record bare = { .type = type };

		if (type != RECORD_TASKS && type != RECORD_CAUSES)
			ck_assert_int_eq(feed_try(&model, &bare, sizeof(bare), NULL, 0), -EBADMSG);
	}
	ck_assert_uint_eq(model.events.len, before.events.len);
	ck_assert_mem_eq(model.spans, before.spans, sizeof(model.spans));
	ck_assert_uint_eq(model.windows.rows.len, 0);
	ck_assert_uint_eq(model_value(model.events.at, SPAN_RUN).number, 1);
	model_free(&model);
}
END_TEST

START_TEST(percentiles_stay_within_their_stated_error)
{
	struct histogram histogram = { 0 };

	/* 7919 is prime, so this visits each of 1 to 10,000 once, out of order. */
	for (uint64_t i = 0; i < 10000; i++)
		histogram_add(&histogram, (i * 7919 % 10000 + 1) * 1000);
	for (unsigned percent = 1; percent <= 100; percent++) {
		const uint64_t truth = percent * UINT64_C(100000);

		const struct percentile found = histogram_percentile(&histogram, percent);

		ck_assert(found.least <= truth && truth <= found.most);
		ck_assert_uint_le(found.most - found.least, truth / 256);
	}
	ck_assert(histogram.min == 1000 && histogram.max == 10000000);
	ck_assert_uint_eq(histogram.total, UINT64_C(50005000000));
	ck_assert_uint_lt(histogram.buckets.len, 1700);
	VEC_FREE(histogram.buckets);
}
END_TEST

START_TEST(unfinished_and_partial_values_stay_out_of_the_figures)
{
	struct model model = counting_faults();
	const struct window_row *row;

	feed_window(&model, "a", 0, 10, 0, COUNTS(EXACTLY(100)));
	feed_describe(&model, 1, 25, feed_info(&model, "cs"));
	feed_window(&model, "a", 20, 30, 0, COUNTS(EXACTLY(300), EXACTLY(1)));
	feed_window(&model, "a", 40, 50, 0, COUNTS(EXACTLY(200), EXACTLY(2)));
	feed_window(&model, "a", 60, 70, WINDOW_UNFINISHED, COUNTS(EXACTLY(5), EXACTLY(4)));
	row = windows_find(&model.windows, WINDOW_CONTROL, "a");
	ck_assert(row->count == 3 && row->unfinished == 1);
	ck_assert_uint_eq(window_column(row, 0)->histogram.total, 600);
	ck_assert_uint_eq(histogram_percentile(&window_column(row, 0)->histogram, 50).value, 200);
	ck_assert_uint_eq(window_column(row, 0)->unfinished, 5);
	ck_assert_uint_eq(window_column(row, 1)->histogram.total, 2);
	ck_assert(window_instance(row, 1)->values.at[1].partial);
	model_free(&model);
}
END_TEST

START_TEST(the_latest_instances_are_kept_in_order_of_opening)
{
	struct model model = counting_faults();
	const struct window_row *row;

	for (uint64_t start = 0; start < 10 * WINDOW_INSTANCES_MAX; start += 10) {
		feed_window(&model, "nested", start + 1, start + 2, 0, COUNTS(EXACTLY(1)));
		feed_window(&model, "nested", start, start + 3, 0, COUNTS(EXACTLY(2)));
	}
	row = model.windows.rows.at;
	ck_assert_uint_eq(row->ring.len, WINDOW_INSTANCES_MAX);
	for (size_t i = 0; i < row->ring.len; i++) {
		ck_assert_uint_eq(window_instance(row, i)->number, WINDOW_INSTANCES_MAX + 1 + i);
		ck_assert_uint_eq(window_instance(row, i)->values.at[0].number, 2 - i % 2);
	}
	model_free(&model);
}
END_TEST

START_TEST(surplus_names_share_a_row)
{
	struct model model = counting_faults();
	char name[16];

	for (int i = 0; i < WINDOW_ROWS_MAX + 5; i++) {
		TEXT_FORMAT(name, "%d", i);
		feed_window(&model, name, 0, 1, 0, COUNTS(EXACTLY(1)));
	}
	ck_assert_uint_eq(model.windows.rows.len, WINDOW_ROWS_MAX + 1);
	ck_assert_uint_eq(windows_find(&model.windows, WINDOW_CONTROL, WINDOW_OVERFLOW)->count, 5);
	model_free(&model);
}
END_TEST

START_TEST(threads_get_rates_and_outlive_their_exit)
{
	struct model model = { 0 };
	const struct task *threads;

	feed_tasks(&model, NS_PER_S,
		   FEED_LIST(struct task_sample, { 1, 1, .figures = { 10 } },
			     { 1, 3, .figures = { 7 } }));
	feed_tasks(&model, 3 * NS_PER_S,
		   FEED_LIST(struct task_sample, { 1, 1, .figures = { 50 } },
			     { 1, 2, .figures = { 4 } }));
	threads = model.tasks.threads.at;
	ck_assert(model.tasks.threads.len == 3 && model.tasks.live == 2);
	ck_assert_double_eq(threads[0].rates[TASK_CPU_NS], 20);
	ck_assert_double_eq(threads[1].rates[TASK_CPU_NS], 2);
	ck_assert(threads[2].exited && threads[2].sample.figures[TASK_CPU_NS] == 7);
	model_free(&model);
}
END_TEST

START_TEST(a_copy_outlives_its_original)
{
	struct model model = counting_faults(), copy;
	const struct window_row *row;

	feed_reading(&model, 10, 0, COUNTS(EXACTLY(3)));
	feed_window(&model, "a", 0, 10, 0, COUNTS(EXACTLY(3)));
	model_copy(&copy, &model);
	feed_reading(&model, 20, 0, COUNTS(EXACTLY(8)));
	feed_window(&model, "a", 10, 20, 0, COUNTS(EXACTLY(5)));
	model_free(&model);
	row = windows_find(&copy.windows, WINDOW_CONTROL, "a");
	ck_assert_uint_eq(model_value(copy.events.at, SPAN_RUN).number, 3);
	ck_assert_uint_eq(histogram_percentile(&window_column(row, 0)->histogram, 99).value, 3);
	ck_assert_uint_eq(window_instance(row, 0)->values.at[0].number, 3);
	model_free(&copy);
}
END_TEST

START_TEST(one_type_of_core_is_labelled_on_a_task_and_scaled_on_cpus)
{
	struct model model = { 0 };
	struct event_info info;
	struct value on_task, on_cpus;

	feed_whole_slot(&model);
	info = feed_info(&model, "cpu_core/cycles/");
	feed_describe(&model, 0, 0, info);
	info.some_cores = true;
	feed_describe(&model, 1, 0, info);
	feed_describe(&model, 2, 0, info);
	feed_reading(&model, 1, 0, COUNTS({ 80, 1000, 400 }, { 80, 1000, 400 }, EXACTLY(80)));
	on_cpus = model_value(&model.events.at[0], SPAN_RUN);
	on_task = model_value(&model.events.at[1], SPAN_RUN);
	ck_assert(on_cpus.status == STATUS_SCALED && on_cpus.number == 200);
	ck_assert(on_task.status == STATUS_COUNTED && on_task.number == 80);
	ck_assert_ptr_nonnull(strstr(model_note(&model, &model.events.at[1]).text, "covers 40.0%"));
	ck_assert_str_eq(model_note(&model, &model.events.at[2]).text, "");
	model_free(&model);
}
END_TEST

START_TEST(a_kernel_row_replaces_its_figures_and_keeps_its_instances)
{
	struct record_row record = { .name = "parse", .count = 1, .kind = WINDOW_REGION };
	struct model model = feed_engine_model();
	const struct window_row *row;

	ck_assert(!feed_region(&model, RECORD_INSTANCE, "parse", 7, 5,
			       COUNTS(EXACTLY(3), EXACTLY(0))));
	row = &model.windows.rows.at[0];
	ck_assert(row->awaited && !row->count);
	ck_assert(!feed_row(&model, record, WORDS(COLUMN(ROW_WALL_TIME, 1, 10), COLUMN(0, 1, 3))));
	record.count = 3;
	ck_assert(!feed_row(
		&model, record,
		WORDS(COLUMN(ROW_WALL_TIME, 3, 10), 0, 205, 3, 101, 9, 2, 3, 3, 1, 101, 104, 2)));
	ck_assert(model.windows.rows.len == 1 && !row->awaited && row->count == 3 &&
		  row->ring.len == 1);
	ck_assert_uint_eq(window_column(row, 0)->histogram.total, 205);
	ck_assert_uint_eq(histogram_percentile(&window_column(row, 0)->histogram, 50).value, 101);
	ck_assert(!window_column(row, 1) &&
		  window_instance_value(row, window_instance(row, 0), 1).absent);
	model_free(&model);
}
END_TEST

START_TEST(senseless_rows_change_nothing)
{
	struct record_row record = { .name = "read", .count = 1, .kind = WINDOW_SYSCALL };
	struct model model = feed_engine_model();

	ck_assert(feed_row(&model, record, NULL, 0));
	ck_assert(feed_row(&model, record, WORDS(ROW_WALL_TIME, 1, 1)));
	ck_assert(feed_row(&model, record, WORDS(COLUMN(0, 1, 1))));
	ck_assert(feed_row(&model, record, WORDS(ROW_WALL_TIME, 1, 1, 1, 0, 1ULL << 63)));
	ck_assert(feed_row(&model, record, WORDS(ROW_WALL_TIME, 1, 2, 1, 0, 0)));
	ck_assert(feed_row(&model, record, WORDS(ROW_WALL_TIME, 1, 1, 9, 0, 2, 9, 9, 1, 1, 1, 1)));
	ck_assert(feed_row(&model, record, WORDS(ROW_WALL_TIME, 1, 1, 9, 0, 1, 9, 1, 1)));
	ck_assert(feed_row(&model, record, WORDS(ROW_WALL_TIME, 1, 1, 1, 0, 1, 1, 1, UINT64_MAX)));
	ck_assert(feed_row(&model, record, WORDS(COLUMN(ROW_WALL_TIME, 1, 1), COLUMN(2, 1, 1))));
	ck_assert(feed_row(&model, record,
			   WORDS(COLUMN(ROW_WALL_TIME, 1, 1), COLUMN(0, 1, 1), COLUMN(0, 1, 1))));
	record.kind = WINDOW_KINDS;
	ck_assert(feed_row(&model, record, WORDS(COLUMN(ROW_WALL_TIME, 1, 1))));
	ck_assert(feed_region(&model, RECORD_INSTANCE, "a", 7, 5,
			      COUNTS(EXACTLY(1), EXACTLY(1), EXACTLY(1))));
	ck_assert_uint_eq(model.windows.rows.len, 0);
	model_free(&model);
}
END_TEST

SUITE(model, each_span_keeps_its_own_start,
      one_type_of_core_is_labelled_on_a_task_and_scaled_on_cpus, bad_records_change_nothing,
      percentiles_stay_within_their_stated_error,
      unfinished_and_partial_values_stay_out_of_the_figures,
      the_latest_instances_are_kept_in_order_of_opening, surplus_names_share_a_row,
      threads_get_rates_and_outlive_their_exit, a_copy_outlives_its_original,
      a_kernel_row_replaces_its_figures_and_keeps_its_instances, senseless_rows_change_nothing);
