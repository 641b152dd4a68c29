/* A slow instance beside a typical one, and the sentence on what the slowest have in common. */
#include "base/text.h"
#include "model/time/slowest.h"
#include "model/time/wait_text.h"
#include "tests/unit/feed_time.h"
#include "tests/unit/suites.h"

enum {
	LOCK = 1,
	NAP
};

#define LOCKED(ns, count) BLOCKED(LOCK, ns, count, BY_TASK("janitor"))
#define NAPPED(ns, count) BLOCKED(NAP, ns, count, .culprit_kind = CULPRIT_TIMER)

static struct model model_keeping(size_t slowest)
{
	struct model model = feed_engine_model();

	feed_timing(&model, 0, slowest);
	feed_site(&model, CAUSE_FUTEX, "lookup", "cache.c:15", "main");
	feed_site(&model, CAUSE_SLEEP, "call", "backend.c:9", "main");
	return model;
}

/* Each item of the slowest is "what ns/typical". */
static void expect_items(const struct model *model, const char *expected)
{
	const struct window_row *row = model->windows.rows.at;
	struct slow_comparison comparison = slowest_compare(model, row, row->slowest.at);
	char text[512] = "";
	uint64_t sum_ns = 0;

	VEC_EACH(item, comparison.items) {
		TEXT_APPEND(text, "%s%s %s/%s", *text ? ", " : "",
			    item->line ? wait_text_cause(model, item->line)
				       : time_part_name(item->part),
			    number_plain(item->ns).text,
			    item->has_typical ? number_plain(item->typical_ns).text : "-");
		sum_ns += item->ns;
	}
	ck_assert_str_eq(text, expected);
	ck_assert_uint_eq(sum_ns, comparison.split.total_ns);
	slowest_free(&comparison);
}

static void expect_sentence(const struct model *model, const char *expected)
{
	const struct slow_sentence sentence = slowest_in_common(model, model->windows.rows.at);

	ck_assert_str_eq(sentence.text, expected);
}

START_TEST(a_rare_wait_is_typically_nothing_and_a_usual_one_its_mean)
{
	struct model model = model_keeping(1);

	feed_timed_row(&model, "request", 99, PARTS(50, 0, 250), PARTS(55, 7, 30260));
	feed_row_waits(&model, "request", WAITS(NAPPED(99 * 250 + 260, 100), LOCKED(30000, 1)));
	feed_slow(&model, "request", 7, 1000, PARTS(55, 7, 30260),
		  WAITS(NAPPED(260, 1), LOCKED(30000, 1)));
	expect_items(&model, "futex 30000/0, sleep 260/250, running 55/50, runnable 7/0");
	expect_sentence(&model,
			"The slowest spent most of its extra time in a futex wait in lookup.");
	model_free(&model);
}
END_TEST

START_TEST(stalls_that_were_not_kept_do_not_make_a_wait_look_usual)
{
	struct model model = model_keeping(1);

	/* Of nine, two stall. Without the slowest, the mean is (7 * 10 + 330) / 8 = 50. */
	for (uint64_t i = 0; i < 9; i++) {
		const uint64_t ns = i == 0 ? 400 : i == 1 ? 330 : 10;

		feed_timed_window(&model, "step", 1000 * i, 0, PARTS(5, 0, ns),
				  WAITS(NAPPED(ns, 1)));
	}
	feed_timed_window(&model, "step", 9000, WINDOW_UNFINISHED, PARTS(900), NO_WAITS);
	expect_items(&model, "sleep 400/10, running 5/5");
	model_free(&model);
}
END_TEST

START_TEST(the_largest_wait_is_not_blamed_if_it_is_usual)
{
	struct model model = model_keeping(1);

	feed_timed_row(&model, "request", 9, PARTS(50, 0, 1000), PARTS(450, 0, 1000));
	feed_row_waits(&model, "request", WAITS(NAPPED(10000, 10)));
	feed_slow(&model, "request", 7, 0, PARTS(450, 0, 1000), WAITS(NAPPED(1000, 1)));
	expect_sentence(&model, "The slowest spent most of its extra time running on a CPU.");
	/* Nor if time began late, so that a typical figure is known only of its part. */
	model.time.since_ns = 1;
	expect_items(&model, "sleep 1000/-, running 450/50");
	expect_sentence(&model, "The slowest spent most of its extra time running on a CPU.");
	model_free(&model);
}
END_TEST

START_TEST(the_sentence_counts_those_that_are_alike)
{
	struct model model = model_keeping(5);

	feed_timed_row(&model, "request", 99, PARTS(10), PARTS(10, 0, 900));
	expect_sentence(&model, "");
	feed_slow(&model, "request", 1, 0, PARTS(10, 0, 900), WAITS(LOCKED(900, 1)));
	feed_slow(&model, "request", 2, 0, PARTS(10, 0, 800), WAITS(LOCKED(800, 1)));
	expect_sentence(
		&model,
		"The 2 slowest all spent most of their extra time in a futex wait in lookup.");
	for (int32_t tid = 3; tid <= 4; tid++)
		feed_slow(&model, "request", tid, 0, PARTS(10, 700),
			  WAITS(RUNNABLE(CAUSE_PREEMPTED, 700, 1, BY_TASK("backup"))));
	expect_sentence(
		&model,
		"2 of the 4 slowest spent most of their extra time in a futex wait in lookup. "
		"2 others spent most of theirs waiting for a CPU behind backup.");
	feed_slow(&model, "request", 5, 0, PARTS(410, 400, 400), NO_WAITS);
	expect_sentence(&model, "No one thing made the slowest slow. "
				"2 others spent most of theirs in a futex wait in lookup.");
	model_free(&model);
}
END_TEST

START_TEST(a_site_without_a_name_reads_as_a_call)
{
	struct model model = model_keeping(1);

	feed_site(&model, CAUSE_FUTEX, "(caller of sem_wait)", "", "main");
	feed_timed_row(&model, "request", 99, PARTS(10), PARTS(10, 0, 900));
	feed_slow(&model, "request", 1, 0, PARTS(10, 0, 900),
		  WAITS(BLOCKED(NAP + 1, 900, 1, BY_TASK("janitor"))));
	expect_sentence(
		&model,
		"The slowest spent most of its extra time in a futex wait in a call to sem_wait.");
	model_free(&model);
}
END_TEST

START_TEST(waits_behind_several_tasks_are_one_thing)
{
	struct model model = model_keeping(1);

	feed_timed_row(&model, "request", 99, PARTS(10), PARTS(10, 900));
	feed_slow(&model, "request", 1, 0, PARTS(10, 900),
		  WAITS(RUNNABLE(CAUSE_WOKEN, 300, 1, BY_TASK("a")),
			RUNNABLE(CAUSE_WOKEN, 300, 1, BY_TASK("b")),
			RUNNABLE(CAUSE_WOKEN, 300, 1, BY_TASK("c"))));
	expect_sentence(&model, "The slowest spent most of its extra time waiting for a CPU.");
	model_free(&model);
}
END_TEST

START_TEST(the_sentence_has_words_for_each_sort_of_wait)
{
	const struct {
		struct timed_wait wait;
		const char *words;
	} cases[] = {
		{ RUNNABLE(CAUSE_THROTTLED, 90, 1, BY_TASK("a")),
		  "throttled by a cgroup's CPU quota" },
		{ RUNNABLE(CAUSE_WOKEN, 90, 1, .culprit_kind = CULPRIT_IDLE_CPU),
		  "waiting for a CPU" },
		{ BLOCKED(0, 90, 1, .cause = CAUSE_OTHER), "blocked" },
		{ BLOCKED(0, 90, 1, .cause = CAUSE_EXIT), "in an exit wait" },
	};

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct model model = model_keeping(1);
		uint64_t parts[TIME_PARTS] = { 10 };
		char expected[128];

		parts[cases[i].wait.key.part] = 90;
		feed_timed_row(&model, "request", 9, PARTS(10), parts);
		feed_slow(&model, "request", 1, 0, parts, &cases[i].wait, 1);
		TEXT_FORMAT(expected, "The slowest spent most of its extra time %s.",
			    cases[i].words);
		expect_sentence(&model, expected);
		model_free(&model);
	}
}
END_TEST

START_TEST(an_instance_that_is_displaced_takes_its_waits_along)
{
	struct model model = model_keeping(2);

	feed_slow(&model, "request", 1, 0, PARTS(0, 0, 30), WAITS(LOCKED(10, 1), NAPPED(20, 1)));
	feed_slow(&model, "request", 2, 0, PARTS(0, 0, 50), WAITS(LOCKED(50, 1)));
	feed_slow(&model, "request", 3, 0, PARTS(0, 0, 40), WAITS(LOCKED(40, 1)));
	feed_slow(&model, "request", 4, 0, PARTS(0, 0, 5), WAITS(LOCKED(5, 1)));
	const struct window_row *row = model.windows.rows.at;

	ck_assert(row->slowest.at[0].instance.tid == 2 && row->slowest.at[1].instance.tid == 3);
	ck_assert(model.windows.slow == 2 && model.windows.slow_waits == 2 && !row->listed);
	/* The row's own figures have not come yet. */
	expect_items(&model, "futex 50/-");
	expect_sentence(&model, "");
	model_free(&model);
}
END_TEST

START_TEST(instances_that_wait_in_one_place_are_told_apart_by_their_callers)
{
	struct model model = model_keeping(3);
	const uint32_t put = feed_site(&model, CAUSE_FUTEX, "lookup", "cache.c:15", "put");
	const uint32_t rare = feed_site(&model, CAUSE_FUTEX, "lookup", "cache.c:15", "scan");
	char text[128] = "";

	feed_timed_row(&model, "request", 99, PARTS(10), PARTS(10, 0, 900));
	feed_row_waits(&model, "request",
		       WAITS(LOCKED(1600, 3), BLOCKED(put, 780, 1, BY_TASK("a")),
			     BLOCKED(rare, 20, 1, BY_TASK("a"))));
	feed_slow(&model, "request", 1, 0, PARTS(10, 0, 900),
		  WAITS(LOCKED(100, 1), BLOCKED(put, 780, 1, BY_TASK("a")),
			BLOCKED(rare, 20, 1, BY_TASK("a"))));
	feed_slow(&model, "request", 2, 0, PARTS(10, 0, 800), WAITS(LOCKED(800, 1)));
	feed_slow(&model, "request", 3, 0, PARTS(10, 0, 700), WAITS(LOCKED(700, 1)));
	const struct window_row *row = model.windows.rows.at;
	struct slow_comparison comparison = slowest_compare(&model, row, row->slowest.at);

	VEC_EACH(branch, comparison.items.at->branches)
		TEXT_APPEND(text, "%s %s; ", number_plain(branch->line.ns).text,
			    wait_branches_text(&model, branch).text);
	ck_assert_str_eq(text, "780 from put; 100 from main; 20 from other callers; ");
	expect_sentence(
		&model,
		"The slowest spent most of its extra time in a futex wait in lookup, "
		"from put. 2 others spent most of theirs in a futex wait in lookup, from main.");
	slowest_free(&comparison);
	model_free(&model);
}
END_TEST

START_TEST(two_stalls_are_told_before_three_blips)
{
	struct model model = model_keeping(6);

	feed_timed_row(&model, "request", 99, PARTS(10), PARTS(10, 0, 900));
	feed_slow(&model, "request", 1, 0, PARTS(10, 0, 900), WAITS(NAPPED(900, 1)));
	for (int32_t tid = 2; tid <= 3; tid++)
		feed_slow(&model, "request", tid, 0, PARTS(10, 0, 800), WAITS(LOCKED(800, 1)));
	for (int32_t tid = 4; tid <= 6; tid++)
		feed_slow(&model, "request", tid, 0, PARTS(30), NO_WAITS);
	expect_sentence(&model, "The slowest spent most of its extra time in a sleep wait in call. "
				"2 others spent most of theirs in a futex wait in lookup.");
	model_free(&model);
}
END_TEST

SUITE(slowest, two_stalls_are_told_before_three_blips,
      instances_that_wait_in_one_place_are_told_apart_by_their_callers,
      a_rare_wait_is_typically_nothing_and_a_usual_one_its_mean,
      stalls_that_were_not_kept_do_not_make_a_wait_look_usual,
      the_largest_wait_is_not_blamed_if_it_is_usual, the_sentence_counts_those_that_are_alike,
      a_site_without_a_name_reads_as_a_call, waits_behind_several_tasks_are_one_thing,
      the_sentence_has_words_for_each_sort_of_wait,
      an_instance_that_is_displaced_takes_its_waits_along);
