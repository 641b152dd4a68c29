#include "base/text.h"
#include "model/sum/run_sum.h"
#include "model/time/time_split.h"
#include "tests/unit/feed_time.h"
#include "tests/unit/suites.h"

static void add_and_free(struct run_sum *sum, struct model *run)
{
	feed_end(run, (struct end_info){ 0 });
	run_sum_add(sum, run);
	model_free(run);
}

START_TEST(merged_histograms_keep_true_ranges_in_bounded_room)
{
	struct histogram whole = { 0 }, merged = { 0 };
	uint64_t seed = 1;

	for (int run = 0; run < 2000; run++) {
		struct histogram part = { 0 };

		for (int i = 0; i < 3; i++) {
			seed = seed * UINT64_C(6364136223846793005) + 1;
			histogram_add(&part, 65536 + (seed >> 48));
			histogram_add(&whole, 65536 + (seed >> 48));
		}
		histogram_merge(&merged, &part);
		VEC_FREE(part.buckets);
	}
	ck_assert(merged.count == 6000 && merged.total == whole.total && merged.min == whole.min &&
		  merged.max == whole.max);
	ck_assert_uint_eq(merged.buckets.len, whole.buckets.len);
	ck_assert_mem_eq(merged.buckets.at, whole.buckets.at,
			 whole.buckets.len * sizeof(struct bucket));
	VEC_FREE(whole.buckets);
	VEC_FREE(merged.buckets);
}
END_TEST

START_TEST(a_run_without_a_value_leaves_the_sum_without_one)
{
	const struct count runs[][2] = { { EXACTLY(5), EXACTLY(1) },
					 { { 5, 1000, 500 }, { 0, 1000, 0 } },
					 { EXACTLY(5), EXACTLY(1) } };
	struct run_sum sum = { 0 };

	for (size_t i = 0; i < ARRAY_LEN(runs); i++) {
		struct model run = feed_engine_model();

		feed_reading(&run, 1000, READING_FINAL, runs[i], 2);
		feed_lost(&run, (struct losses){ .edges = i });
		add_and_free(&sum, &run);
	}
	const struct value value = model_value(&sum.model.events.at[0], SPAN_RUN);

	ck_assert(value.number == 20 && value.status == STATUS_SCALED);
	ck_assert_int_eq(model_value(&sum.model.events.at[1], SPAN_RUN).status, STATUS_UNSCHEDULED);
	ck_assert_uint_eq(sum.model.lost.edges, 3);
	run_sum_free(&sum);
}
END_TEST

START_TEST(sites_are_matched_by_text_and_not_by_number)
{
	static const char *const functions[] = { "read_input", "take_lock" };
	struct run_sum sum = { 0 };

	for (size_t i = 0; i < 100; i++) {
		struct model run = feed_engine_model();
		uint32_t sites[2];

		feed_timing(&run, 0, 0);
		for (size_t j = i; j < i + 2; j++)
			sites[j % 2] =
				feed_site(&run, CAUSE_FUTEX, functions[j % 2], "a.c:1", "main");
		feed_thread_time(&run, "worker", 1, PARTS(0, 0, 30),
				 WAITS(BLOCKED(sites[0], 10, 1), BLOCKED(sites[1], 20, 1)));
		add_and_free(&sum, &run);
	}
	struct time_split split = time_split_of_run(&sum.model, NULL);

	ck_assert(sum.model.why.sites.len == 2 && split.rows.len == 2 && split.total_ns == 3000);
	ck_assert_str_eq(split.rows.at[0].site->info.function, "take_lock");
	ck_assert(split.rows.at[0].ns == 2000 && split.rows.at[0].count == 100);
	time_split_free(&split);
	run_sum_free(&sum);
}
END_TEST

START_TEST(sites_past_the_limit_keep_their_cause_and_their_hits)
{
	struct run_sum sum = { 0 };

	for (size_t i = 0; i < 3; i++) {
		struct model run = feed_engine_model();

		feed_timing(&run, 0, 0);
		for (size_t j = 0; j < SITES_MAX / 2; j++) {
			char function[32];

			TEXT_FORMAT(function, "f%zu_%zu", i, j);
			feed_site(&run, CAUSE_FUTEX, function, "a.c:1", "main");
			run.why.sites.at[j].hits = 1;
		}
		add_and_free(&sum, &run);
	}
	const struct site_losses losses = sites_losses(&sum.model.why);

	ck_assert_uint_eq(sum.model.why.sites.len, SITES_MAX + 1);
	ck_assert(losses.hits == 3 * SITES_MAX / 2 && losses.sites == SITES_MAX / 2 &&
		  !losses.causes);
	run_sum_free(&sum);
}
END_TEST

SUITE(run_sum, merged_histograms_keep_true_ranges_in_bounded_room,
      a_run_without_a_value_leaves_the_sum_without_one, sites_are_matched_by_text_and_not_by_number,
      sites_past_the_limit_keep_their_cause_and_their_hits);
