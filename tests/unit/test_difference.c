#include "model/difference.h"
#include "tests/unit/feed.h"
#include "tests/unit/suites.h"

/* Checks each event of the model against the baseline, and frees both. */
static void expect_values(struct model *model, struct model *baseline, const uint64_t *wanted,
			  size_t count)
{
	struct difference difference = difference_make(model, baseline);

	ck_assert_uint_eq(model->events.len, count);
	for (size_t id = 0; id < count; id++)
		ck_assert_uint_eq(difference_value(&difference, &model->events.at[id]).number,
				  wanted[id]);
	difference_free(&difference);
	model_free(model);
	model_free(baseline);
}

static struct model counting(const char *const *names, size_t count)
{
	struct model model = { 0 };

	feed_whole_slot(&model);
	for (size_t i = 0; i < count; i++)
		feed_event(&model, names[i], STATUS_COUNTED);
	return model;
}

START_TEST(events_of_two_runs_match_by_name_and_in_order)
{
	struct model old = counting((const char *[]){ "task-clock", "cs", "faults", "cs" }, 4);
	struct model new = counting(
		(const char *[]){ "page-faults", "migrations", "cs", "context-switches" }, 4);

	feed_reading(&old, 1, 0, COUNTS(EXACTLY(1), EXACTLY(2), EXACTLY(3), EXACTLY(4)));
	feed_reading(&new, 1, 0, COUNTS(EXACTLY(100), EXACTLY(100), EXACTLY(100), EXACTLY(100)));
	expect_values(&new, &old, WORDS(97, 100, 98, 96));
}

START_TEST(cells_match_by_cpu_and_stop_at_zero)
{
	struct model old = { 0 }, new = { 0 };

	feed_cpu(&old, 1, 1, 0);
	feed_cpu(&old, 2, 2, 0);
	feed_event(&old, "cs", STATUS_COUNTED);
	feed_reading(&old, 1, 0, COUNTS(EXACTLY(7), EXACTLY(9000)));
	for (int32_t cpu = 0; cpu < 3; cpu++)
		feed_cpu(&new, cpu, cpu, 0);
	feed_event(&new, "cs", STATUS_COUNTED);
	feed_reading(&new, 1, 0, COUNTS(EXACTLY(100), EXACTLY(10), EXACTLY(50)));
	expect_values(&new, &old, WORDS(103));
}

START_TEST(an_estimate_is_scaled_by_the_times_since_the_baseline)
{
	struct model model = counting((const char *[]){ "cs" }, 1), baseline;

	feed_reading(&model, 1, 0, COUNTS(EXACTLY(500)));
	model_copy(&baseline, &model);
	feed_reading(&model, 2, 0, COUNTS({ 510, 2000, 1250 }));
	expect_values(&model, &baseline, WORDS(40));
}

SUITE(difference, events_of_two_runs_match_by_name_and_in_order,
      cells_match_by_cpu_and_stop_at_zero, an_estimate_is_scaled_by_the_times_since_the_baseline);
