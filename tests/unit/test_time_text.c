#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "output/text_table.h"
#include "tests/unit/feed_time.h"
#include "tests/unit/suites.h"

#define EXPECT(text, part) ck_assert_msg(strstr((text), (part)), "no '%s' in:\n%s", (part), (text))
#define EXPECT_NO(text, part) ck_assert_msg(!strstr((text), (part)), "'%s' in:\n%s", (part), (text))
#define MS(count) ((count)*NS_PER_MS)
#define US(count) ((count)*NS_PER_US)

enum {
	TWO_SCREENS = 60
};

/* The caller frees it. No line may be too wide. */
static char *report(const struct model *model, bool full)
{
	const struct stat_layout layout = { .plain_numbers = true, .full = full };
	size_t size, lines = 0;
	char *text;
	FILE *out = open_memstream(&text, &size);
	struct stat_printer *printer = stat_printer_new(&layout, out);

	stat_print_totals(printer, model);
	stat_printer_free(printer);
	fclose(out);
	for (const char *line = text; *line; line = strchr(line, '\n') + 1, lines++)
		ck_assert_msg(*line != '#' || strcspn(line, "\n") <= LINE_WIDTH, "too wide: %.99s",
			      line);
	ck_assert_uint_le(lines, full ? SIZE_MAX : TWO_SCREENS);
	return text;
}

static struct model timed_command(uint16_t flags)
{
	struct model model = { 0 };

	feed_run(&model, TARGET_COMMAND, "server");
	feed_whole_slot(&model);
	feed_timing(&model, flags, 10);
	return model;
}

/* 99 requests of 300 us, and one that also waits 30 ms for a lock. */
static void feed_requests(struct model *model, const char *name, const char *lookup)
{
	const uint32_t lock = feed_site(model, CAUSE_FUTEX, lookup, "cache.c:15", "serve");
	const uint32_t nap = feed_site(model, CAUSE_SLEEP, "call_backend", "backend.c:9", "serve");
	const uint32_t flush = feed_site(model, CAUSE_FUTEX, "flush_cache", "cache.c:40", "main");
	const uint64_t *usual = PARTS(US(50), 0, US(250)), *odd = PARTS(US(50), 0, US(30250));
	const struct timed_wait stall =
		BLOCKED(lock, MS(30), 1, BY_TASK("janitor"), .culprit_site = flush);

	feed_timed_row(model, name, 99, usual, odd);
	feed_row_waits(model, name, WAITS(BLOCKED(nap, MS(25), 100), stall));
	feed_slow(model, name, 4123, MS(1530), odd, WAITS(stall, BLOCKED(nap, US(250), 1)));
	feed_slow(model, name, 4124, MS(7), usual, WAITS(BLOCKED(nap, US(250), 1)));
}

START_TEST(one_long_wait_comes_before_many_short_ones_and_explains_the_slowest)
{
	struct model model = timed_command(0);

	feed_requests(&model, "request", "cache_lookup");
	char *text = report(&model, false);

	EXPECT(text,
	       "#   Time: running 8.3%, runnable 0.0%, blocked 91.7%            waits    longest\n"
	       "#    30.00 ms  50.0%  futex  cache_lookup  cache.c:15               1   30.00 ms\n"
	       "#                            woken by janitor in flush_cache\n"
	       "#    25.00 ms  41.7%  sleep  call_backend  backend.c:9            100  250.00 us\n"
	       "#   Slowest: 30.30 ms at 1.53 s, in worker 4123              this one    typical\n"
	       "#     futex  cache_lookup  cache.c:15                        30.00 ms          0\n"
	       "#            woken by janitor in flush_cache\n"
	       "#     sleep  call_backend  backend.c:9                      250.00 us  250.00 us\n"
	       "#     running                                                50.00 us   50.00 us\n");
	EXPECT(text, "in a futex wait in cache_lookup.");
	EXPECT(text, "300.00 us at 7.00 ms, in worker 4124: no slower than typical");
	EXPECT_NO(text, "--full");
	free(text);
	model_free(&model);
}
END_TEST

START_TEST(idle_names_never_bury_a_busy_one)
{
	struct model model = timed_command(0);
	const uint32_t idle = feed_site(&model, CAUSE_FUTEX, "next_job", "pool.c:7", "main");
	char name[16], *text;

	for (unsigned i = 0; i < 300; i++) {
		TEXT_FORMAT(name, "pool%u", i);
		feed_thread_time(&model, name, 8, PARTS(0, 0, MS(8000)),
				 WAITS(BLOCKED(idle, MS(8000), 8)));
	}
	feed_thread_time(&model, "worker", 4, PARTS(MS(30), MS(10)),
			 WAITS(RUNNABLE(CAUSE_WOKEN, MS(10), 5, BY_TASK("backup"))));
	text = report(&model, false);
	EXPECT(text,
	       "longest\n"
	       "#   worker x4: 40.00 ms, running 75.0%, runnable 25.0%, blocked 0.0%\n"
	       "#    10.00 ms  25.0%  woken  had no CPU, behind backup              5    2.00 ms\n"
	       "#   (300 that never ran): 2400.00 s, ");
	EXPECT(text, "--full");
	free(text);
	text = report(&model, true);
	EXPECT(text, "#   pool299 x8: 8.00 s");
	EXPECT_NO(text, "never ran");
	free(text);
	model_free(&model);
}
END_TEST

START_TEST(folded_waits_keep_their_time_count_and_longest)
{
	struct model model = timed_command(0);
	char name[16], *text;

	/* Of 1 to 20 ms. The eight largest are listed. */
	for (uint64_t i = 1; i <= 20; i++) {
		TEXT_FORMAT(name, "step%u", (unsigned)i);
		const uint32_t site = feed_site(&model, CAUSE_PIPE, name, "a.c:1", "main");

		feed_thread_time(&model, "worker", i == 1, PARTS(0, 0, MS(i)),
				 WAITS(BLOCKED(site, MS(i), 2)));
	}
	text = report(&model, false);
	EXPECT(text,
	       "step13  a.c:1                          2    6.50 ms\n"
	       "#    78.00 ms  37.1%  (12 more kinds of wait)                      24    6.00 ms\n");
	free(text);
	model_free(&model);
}
END_TEST

START_TEST(each_of_a_few_rows_shows_its_slowest_and_many_rows_fold)
{
	struct model model = timed_command(0);
	char name[16], function[16], *text;

	for (unsigned i = 0; i < 100; i++) {
		TEXT_FORMAT(name, "row%u", i);
		TEXT_FORMAT(function, "lookup%u", i);
		feed_requests(&model, name, function);
		if (i != 2)
			continue;
		text = report(&model, false);
		EXPECT(text, "wait in lookup0.");
		EXPECT(text, "wait in lookup1.");
		EXPECT(text, "wait in lookup2.");
		free(text);
	}
	text = report(&model, false);
	EXPECT(text, "#   row0         100   60.00 ms  300.00 us  300.00 us  30.30 ms\n");
	EXPECT(text, "#   (95 more)   9500     5.70 s          -          -  30.30 ms\n");
	EXPECT(text, "#   (95 more)     8.3%     0.0%   91.7%\n");
	free(text);
	text = report(&model, true);
	EXPECT(text, "wait in lookup99.");
	free(text);
	model_free(&model);
}
END_TEST

START_TEST(untrusted_names_stay_text_and_leave_the_figures_whole)
{
	struct model model = timed_command(0);
	char function[120];

	memset(function, '\033', sizeof(function) - 1);
	function[sizeof(function) - 1] = '\0';
	feed_requests(&model, "request", function);
	feed_thread_time(&model, "a\nb", 1, PARTS(0, MS(1)),
			 WAITS(RUNNABLE(CAUSE_PREEMPTED, MS(1), 1, BY_TASK("\033[2J"))));
	char *text = report(&model, false);

	EXPECT_NO(text, "\033");
	EXPECT(text, "a\\x0ab: 1.00 ms");
	EXPECT(text, " 1   30.00 ms\n");
	free(text);
	model_free(&model);
}
END_TEST

START_TEST(what_was_not_measured_has_no_figure)
{
	struct model parts = timed_command(TIMING_PARTS_ONLY);
	struct model nothing = timed_command(TIMING_IMPOSSIBLE);
	char *text;

	feed_thread_time(&parts, "worker", 1, PARTS(MS(1), MS(1), MS(2)), NO_WAITS);
	text = report(&parts, false);
	EXPECT(text, "by thread name\n"
		     "#   worker: 4.00 ms, running 25.0%, runnable 25.0%, blocked 50.0%\n");
	free(text);
	text = report(&nothing, false);
	EXPECT(text, "# Where the time went is not known\n");
	EXPECT_NO(text, "running");
	free(text);
	model_free(&parts);
	model_free(&nothing);
}
END_TEST

START_TEST(an_interval_has_the_percentiles_of_its_own_instances)
{
	static const uint64_t lengths[][3] = { { MS(1), MS(90), MS(2) },
					       { 0 },
					       { MS(5), MS(2), MS(7) } };
	const struct stat_layout layout = { .intervals = true, .interval_windows = true };
	struct model model = timed_command(0);
	size_t size;
	char *text;
	FILE *out = open_memstream(&text, &size);
	struct stat_printer *printer = stat_printer_new(&layout, out);

	for (uint64_t i = 0; i < ARRAY_LEN(lengths); i++) {
		for (size_t j = 0; j < 3 && lengths[i][j]; j++)
			feed_window(&model, "step", i * NS_PER_S, i * NS_PER_S + lengths[i][j], 0,
				    NULL, 0);
		feed_reading(&model, (i + 1) * NS_PER_S, READING_INTERVAL, NULL, 0);
		stat_print_interval(printer, &model);
	}
	stat_printer_free(printer);
	fclose(out);
	EXPECT(text, "p50   2.00 ms  p99  90.00 ms  max  90.00 ms\n"
		     "#    3.000000000                  3 calls step                 "
		     "p50   5.00 ms  p99   7.00 ms  max   7.00 ms\n");
	free(text);
	model_free(&model);
}
END_TEST

/* The kernel splits only the buckets that hold a percentile, and those move. */
START_TEST(histograms_subtract_although_their_buckets_differ)
{
	struct bucket old[] = {
		{ 1000, 1009, 4 }, { 1010, 1019, 1 }, { 5000, 5099, 2 }, { 9000, 9000, 1 }
	};
	struct bucket new[] = {
		{ 1000, 1099, 5 }, { 5000, 5009, 3 }, { 5050, 5059, 2 }, { 9000, 9000, 1 }
	};
	const struct histogram before = { 8, 24000, 1000, 9000, .buckets = { old, 4, 4 } };
	const struct histogram now = { 11, 39060, 1000, 9000, .buckets = { new, 4, 4 } };
	struct histogram added = histogram_since(&now, &before);
	const struct percentile max = histogram_percentile(&added, 100);

	ck_assert_uint_eq(added.count, 3);
	ck_assert_uint_eq(added.buckets.len, 1);
	ck_assert_uint_eq(added.buckets.at->count, 3);
	ck_assert_uint_eq(max.least, 5000);
	ck_assert_uint_eq(max.most, 5059);
	ck_assert_uint_eq(max.value, 5000);
	ck_assert_uint_eq(max.step, 100);
	VEC_FREE(added.buckets);
}
END_TEST

SUITE(time_text, one_long_wait_comes_before_many_short_ones_and_explains_the_slowest,
      idle_names_never_bury_a_busy_one, folded_waits_keep_their_time_count_and_longest,
      each_of_a_few_rows_shows_its_slowest_and_many_rows_fold,
      untrusted_names_stay_text_and_leave_the_figures_whole, what_was_not_measured_has_no_figure,
      an_interval_has_the_percentiles_of_its_own_instances,
      histograms_subtract_although_their_buckets_differ);
