#include <string.h>

#include "budget/judgement.h"
#include "tests/unit/feed.h"
#include "tests/unit/suites.h"

static struct budget parse(const char *text)
{
	budget_list list = { 0 };
	struct error error;
	struct budget budget;

	ck_assert_msg(!budget_parse(&list, text, &error), "%s", error.cause);
	budget = list.at[0];
	VEC_FREE(list);
	return budget;
}

static void expect(const struct model *model, const char *text, enum judgement_outcome outcome,
		   const char *reason)
{
	const struct budget budget = parse(text);
	const struct judgement judgement = judgement_reach(&budget, model);

	ck_assert_msg(judgement.outcome == outcome && strstr(judgement.reason.text, reason),
		      "'%s' gave %d: %s", text, judgement.outcome, judgement.reason.text);
}

START_TEST(limits_are_read_exactly)
{
	const struct event_info quarters = { .scale = 0.25 };
	const struct budget spaced = parse(" p99\twall<= 0.3 ms  in  func:a b ");
	const struct budget energy = parse("power/energy-pkg/ <= 2.6");

	ck_assert(spaced.statistic == BUDGET_P99 && spaced.limit == 300000);
	ck_assert_str_eq(spaced.window, "func:a b");
	ck_assert(parse("cs <= 1.5k").limit == 1500 && parse("cs <= 2.9").limit == 2);
	ck_assert(parse("cs <= 18446744073709551615").limit == UINT64_MAX);
	ck_assert(parse("cs <= 1").statistic == BUDGET_TOTAL);
	ck_assert(parse("cs <= 1 in in").statistic == BUDGET_MAX);
	ck_assert_uint_eq(budget_raw_limit(&energy, &quarters), 10);
}
END_TEST

START_TEST(nonsense_is_refused)
{
	static const char *const texts[] = {
		"",
		"<= 1",
		"cs <=",
		"cs >= 1",
		"cs <= -1",
		"cs <= 1.",
		"cs <= 1,000",
		"cs <= 1e3",
		"cs <= 1 in",
		"cs <= 1k at a",
		"max cs <= 1",
		"p95 cs <= 1 in a",
		"p99 <= 1 in a",
		"max a b <= 1 in a",
		"wall <= 5",
		"wall <= 5k",
		"cs <= 18446744073709551616",
		"wall <= 18446744074s",
	};

	for (size_t i = 0; i < ARRAY_LEN(texts); i++) {
		budget_list list = { 0 };
		struct error error;

		ck_assert_msg(budget_parse(&list, texts[i], &error) < 0 && !list.len, "%s",
			      texts[i]);
	}
}
END_TEST

START_TEST(only_a_true_count_can_hold)
{
	struct model model = { 0 };

	feed_whole_slot(&model);
	feed_event(&model, "cycles", STATUS_COUNTED);
	feed_event(&model, "branches", STATUS_COUNTED);
	feed_event(&model, "instructions", STATUS_UNSUPPORTED);
	feed_event(&model, "faults", STATUS_USER_ONLY);
	feed_event(&model, "cs", STATUS_COUNTED);
	feed_reading(&model, 1000, READING_FINAL,
		     COUNTS({ 5, 1000, 500 }, { 0, 1000, 0 }, { 0 }, EXACTLY(5), EXACTLY(5)));
	expect(&model, "cs <= 5", JUDGEMENT_UNKNOWN, "incomplete");
	expect(&model, "cs <= 4", JUDGEMENT_EXCEEDED, "incomplete");
	feed_end(&model, (struct end_info){ 0 });
	expect(&model, "context-switches <= 5", JUDGEMENT_HELD, "");
	expect(&model, "cs <= 5ms", JUDGEMENT_UNKNOWN, "that event is not");
	expect(&model, "cycles <= 1M", JUDGEMENT_UNKNOWN, "estimate");
	expect(&model, "branches <= 1M", JUDGEMENT_UNKNOWN, "unscheduled");
	expect(&model, "instructions <= 1M", JUDGEMENT_UNKNOWN, "unsupported");
	expect(&model, "faults <= 5", JUDGEMENT_UNKNOWN, "kernel's share");
	expect(&model, "faults <= 4", JUDGEMENT_EXCEEDED, "kernel's share");
	expect(&model, "page-faults:u <= 5", JUDGEMENT_HELD, "");
	model_free(&model);
}
END_TEST

START_TEST(a_narrower_event_does_not_stand_in)
{
	struct model model = { 0 };

	feed_whole_slot(&model);
	struct event_info user = feed_info(&model, "faults"), filtered = feed_info(&model, "cs");

	user.modes = MODE_USER;
	filtered.filtered = true;
	feed_describe(&model, 0, 0, user);
	feed_describe(&model, 1, 0, filtered);
	feed_describe(&model, 2, 500, feed_info(&model, "migrations"));
	feed_reading(&model, 1000, READING_FINAL, COUNTS(EXACTLY(0), EXACTLY(0), EXACTLY(0)));
	feed_end(&model, (struct end_info){ 0 });
	expect(&model, "page-faults <= 5", JUDGEMENT_UNKNOWN, "did not count");
	expect(&model, "context-switches <= 5", JUDGEMENT_UNKNOWN, "did not count");
	expect(&model, "migrations <= 5", JUDGEMENT_UNKNOWN, "a part of the run");
	model_free(&model);
}
END_TEST

/* 100 instances of 1,000 ns. 99 had from 64 to 67 faults, and one had 500. */
static struct model make_row(uint64_t unfinished, uint64_t unfinished_ns)
{
	struct model model = feed_engine_model();
	const struct record_row row = {
		.name = "a", .count = 100, .unfinished = unfinished, .kind = WINDOW_REGION
	};

	ck_assert(!feed_row(&model, row,
			    WORDS(ROW_WALL_TIME, 100000, 1000, 1000, unfinished_ns, 1, 1000, 1000,
				  100, 0, 7000, 64, 500, 0, 2, 64, 67, 99, 496, 511, 1)));
	feed_end(&model, (struct end_info){ 0 });
	return model;
}

START_TEST(a_percentile_must_hold_over_its_whole_range)
{
	struct model model = make_row(0, 0);

	expect(&model, "p50 faults <= 67 in a", JUDGEMENT_HELD, "");
	expect(&model, "p50 faults <= 66 in a", JUDGEMENT_UNKNOWN, "between 64 and 67");
	expect(&model, "p50 faults <= 64 in a", JUDGEMENT_UNKNOWN, "between 64 and 67");
	expect(&model, "p50 faults <= 63 in a", JUDGEMENT_EXCEEDED, "");
	expect(&model, "cs <= 1M in a", JUDGEMENT_UNKNOWN, "not counted in that window");
	expect(&model, "faults <= 1M in func:a", JUDGEMENT_UNKNOWN, "no window opened");
	model_free(&model);
}
END_TEST

START_TEST(unfinished_instances_count_against_the_budget)
{
	struct model model = make_row(2, 9000);

	expect(&model, "p50 wall <= 1us in a", JUDGEMENT_HELD, "2 instances did not finish");
	expect(&model, "p99 wall <= 1us in a", JUDGEMENT_UNKNOWN, "2 instances did not finish");
	expect(&model, "wall <= 1s in a", JUDGEMENT_UNKNOWN, "did not finish");
	expect(&model, "wall <= 4us in a", JUDGEMENT_EXCEEDED, "did not finish");
	expect(&model, "total wall <= 109us in a", JUDGEMENT_HELD, "");
	expect(&model, "total wall <= 108us in a", JUDGEMENT_EXCEEDED, "");
	model_free(&model);
}
END_TEST

START_TEST(only_losses_that_could_hide_a_breach_break_it)
{
	struct model model = make_row(0, 0);

	feed_lost(&model, (struct losses){ .ticks = 1, .samples = 1, .windows = 1 });
	expect(&model, "faults <= 500 in a", JUDGEMENT_HELD, "");
	feed_lost(&model, (struct losses){ .stretches = 1 });
	expect(&model, "faults <= 500 in a", JUDGEMENT_UNKNOWN, "could hide a breach");
	expect(&model, "wall <= 1s in a", JUDGEMENT_HELD, "");
	feed_lost(&model, (struct losses){ .edges = 1 });
	expect(&model, "wall <= 1s in a", JUDGEMENT_UNKNOWN, "could not be recorded");
	expect(&model, "wall <= 1s", JUDGEMENT_HELD, "");
	model_free(&model);
}
END_TEST

SUITE(budget, limits_are_read_exactly, nonsense_is_refused, only_a_true_count_can_hold,
      a_narrower_event_does_not_stand_in, a_percentile_must_hold_over_its_whole_range,
      unfinished_instances_count_against_the_budget, only_losses_that_could_hide_a_breach_break_it);
