/* Splits of time and their phrases, from records whose sums are worked out here. */
#include <errno.h>

#include "base/text.h"
#include "model/time/wait_branches.h"
#include "model/time/wait_text.h"
#include "tests/unit/feed_time.h"
#include "tests/unit/suites.h"

/* The first two are one place, reached by different callers. */
enum {
	LOOKUP = 1,
	LOOKUP_AGAIN,
	POLL,
	FLUSH,
};

static struct model model_with_sites(uint16_t flags)
{
	struct model model = feed_engine_model();

	feed_timing(&model, flags, 2);
	feed_site(&model, CAUSE_FUTEX, "lookup", "cache.c:15", "get");
	feed_site(&model, CAUSE_FUTEX, "lookup", "cache.c:15", "put");
	feed_site(&model, CAUSE_POLL, "next", "server.c:40", "main");
	feed_site(&model, CAUSE_OTHER, "flush", "cache.c:90", "main");
	return model;
}

static void expect_sum(const wait_list *waits, const struct time_split *split)
{
	uint64_t sums[TIME_PARTS] = { 0 }, last_ns = UINT64_MAX;

	VEC_EACH(wait, *waits) {
		ck_assert(wait->ns && wait->ns <= last_ns);
		last_ns = wait->ns;
		sums[wait->part] += wait->ns;
	}
	ck_assert_uint_eq(sums[PART_RUNNABLE], split->parts[PART_RUNNABLE]);
	ck_assert_uint_eq(sums[PART_BLOCKED], split->parts[PART_BLOCKED]);
}

/* Each line is "ns count longest cause|place|waker". Frees the split. */
static void expect_lines(const struct model *model, struct time_split split, uint64_t total_ns,
			 const char *expected)
{
	char text[2048] = "";

	VEC_EACH(line, split.lines)
		TEXT_APPEND(text, "%ju %ju %ju %s|%s|%s\n", (uintmax_t)line->ns,
			    (uintmax_t)line->count, (uintmax_t)line->longest_ns,
			    wait_text_cause(model, line), wait_text_place(line).text,
			    wait_text_waker(line).text);
	ck_assert_str_eq(text, expected);
	ck_assert_uint_eq(split.total_ns, total_ns);
	expect_sum(&split.rows, &split);
	expect_sum(&split.lines, &split);
	time_split_free(&split);
}

static void expect_run(const struct model *model, const struct model *baseline, uint64_t total_ns,
		       const char *expected)
{
	expect_lines(model, time_split_of_run(model, baseline), total_ns, expected);
}

START_TEST(lines_join_callers_and_names_and_add_up)
{
	struct model model = model_with_sites(0);

	feed_thread_time(
		&model, "worker", 2, PARTS(100, 50, 1000, 5),
		WAITS(BLOCKED(LOOKUP, 400, 2, BY_TASK("janitor"), .culprit_site = FLUSH),
		      BLOCKED(LOOKUP_AGAIN, 200, 4, BY_TASK("janitor"), .culprit_site = FLUSH),
		      BLOCKED(POLL, 330, 33, .culprit_kind = CULPRIT_TIMER),
		      RUNNABLE(CAUSE_WOKEN, 50, 5, BY_TASK("backup"))));
	feed_thread_time(&model, "logger", 1, PARTS(1, 0, 200),
			 WAITS(BLOCKED(LOOKUP, 200, 1, BY_TASK("worker"))));
	expect_run(&model, NULL, 1356,
		   "800 7 200 futex|lookup  cache.c:15|75% woken by janitor in flush\n"
		   "330 33 10 poll|next  server.c:40|woken by a timer\n"
		   "70 0 0 blocked|(in waits that are not listed)|\n"
		   "50 5 10 woken|had no CPU, behind backup|\n");
	expect_lines(&model, time_split_of_group(&model, NULL, &model.time.groups.at[1]), 201,
		     "200 1 200 futex|lookup  cache.c:15|woken by worker\n");
	model_free(&model);
}
END_TEST

START_TEST(no_two_runnable_lines_read_alike)
{
	struct model model = model_with_sites(0);

	feed_thread_time(&model, "worker", 1, PARTS(0, 127),
			 WAITS(RUNNABLE(CAUSE_THROTTLED, 64, 1, BY_TASK("a")),
			       RUNNABLE(CAUSE_THROTTLED, 32, 1, .culprit_kind = CULPRIT_IDLE_CPU),
			       RUNNABLE(CAUSE_WOKEN, 16, 1, .culprit_kind = CULPRIT_CUT),
			       RUNNABLE(CAUSE_WOKEN, 8, 1, .culprit_kind = CULPRIT_UNKNOWN),
			       RUNNABLE(CAUSE_WOKEN, 4, 1, .culprit_kind = CULPRIT_IDLE_CPU),
			       RUNNABLE(CAUSE_WOKEN, 2, 1, BY_TASK("a")),
			       RUNNABLE(CAUSE_WOKEN, 1, 1, BY_TASK(""))));
	expect_run(&model, NULL, 127,
		   "96 2 64 throttled|had no CPU: its cgroup's quota was used up|\n"
		   "24 2 16 woken|had no CPU|\n"
		   "4 1 4 woken|waited for an idle CPU to wake up|\n"
		   "2 1 2 woken|had no CPU, behind a|\n"
		   "1 1 1 woken|had no CPU, behind a task with no name|\n");
	model_free(&model);
}
END_TEST

START_TEST(an_ongoing_wait_is_replaced_and_cut_at_a_baseline)
{
	struct model model = model_with_sites(0), baseline;

	feed_thread_time(&model, "worker", 1, PARTS(10, 0, 100),
			 WAITS(BLOCKED(POLL, 100, 1, .culprit_kind = CULPRIT_NOT_YET)));
	model_copy(&baseline, &model);
	feed_thread_time(&model, "worker", 0, PARTS(0, 0, 50),
			 WAITS(BLOCKED(POLL, 150, 1, .culprit_kind = CULPRIT_NOT_YET)));
	expect_run(&model, NULL, 160, "150 1 150 poll|next  server.c:40|still waiting\n");
	expect_run(&model, &baseline, 50, "50 1 0 poll|next  server.c:40|still waiting\n");
	feed_thread_time(&model, "worker", 0, PARTS(5, 0, 30),
			 WAITS(BLOCKED(POLL, 180, 1, .culprit_kind = CULPRIT_TIMER)));
	expect_run(&model, NULL, 195, "180 1 180 poll|next  server.c:40|woken by a timer\n");
	expect_run(&model, &baseline, 85, "80 1 0 poll|next  server.c:40|woken by a timer\n");
	ck_assert_uint_eq(model.time.waits, 1);
	model_free(&baseline);
	model_free(&model);
}
END_TEST

START_TEST(the_longest_since_a_baseline_is_true_or_unknown)
{
	struct model model = model_with_sites(0), baseline;

	feed_thread_time(&model, "worker", 1, PARTS(0, 0, 900),
			 WAITS(BLOCKED(LOOKUP, 900, 1, BY_TASK("a"))));
	model_copy(&baseline, &model);
	expect_run(&model, &baseline, 0, "");
	feed_thread_time(
		&model, "worker", 0, PARTS(0, 0, 500),
		WAITS(BLOCKED(LOOKUP, 490, 1, BY_TASK("a")), BLOCKED(LOOKUP, 10, 1, BY_TASK("b"))));
	expect_run(&model, &baseline, 500, "500 2 0 futex|lookup  cache.c:15|woken by a\n");
	feed_thread_time(&model, "newcomer", 1, PARTS(0, 0, 1000),
			 WAITS(BLOCKED(LOOKUP, 1000, 1, BY_TASK("a"))));
	expect_run(&model, &baseline, 1500, "1500 3 1000 futex|lookup  cache.c:15|woken by a\n");
	model_free(&baseline);
	model_free(&model);
}
END_TEST

START_TEST(waits_that_come_before_their_window_closes_raise_its_part)
{
	struct model model = model_with_sites(0);

	feed_timed_row(&model, "request", 3, PARTS(10, 0, 20), PARTS(10, 0, 40));
	feed_row_waits(&model, "request", WAITS(BLOCKED(POLL, 125, 5, .cause = CAUSE_OTHER)));
	expect_lines(&model, time_split_of_row(&model, model.windows.rows.at), 165,
		     "125 5 25 poll|next  server.c:40|\n");
	model_free(&model);
}
END_TEST

START_TEST(with_only_parts_there_are_no_lines)
{
	struct model model = model_with_sites(TIMING_PARTS_ONLY);

	feed_thread_time(&model, "worker", 1, PARTS(1, 2, 4, 8),
			 WAITS(RUNNABLE(CAUSE_WOKEN, 1, 1, BY_TASK("a"))));
	struct time_split split = time_split_of_run(&model, NULL);

	ck_assert(split.total_ns == 15 && !split.rows.len && !split.lines.len);
	time_split_free(&split);
	model_free(&model);
}
END_TEST

START_TEST(past_a_limit_a_wait_loses_its_culprit_and_then_its_line)
{
	struct time_account account = { 0 };
	const struct timed_wait waits[] = {
		BLOCKED(1, 1, 1, BY_TASK("a")),
		BLOCKED(1, 2, 1, BY_TASK("b")),
		BLOCKED(1, 4, 1, BY_TASK("c")),
		BLOCKED(1, 8, 1, BY_TASK("d")),
		BLOCKED(2, 16, 1, BY_TASK("a")),
		BLOCKED(3, 32, 1, BY_TASK("a")),
		BLOCKED(1, 64, 1, BY_TASK("a")),
		BLOCKED(1, 128, 1, .culprit_kind = CULPRIT_NOT_YET),
	};
	const uint64_t expected[] = { 1 + 64, 2, 4 + 8, 16 };
	size_t held = 0;

	for (size_t i = 0; i < ARRAY_LEN(waits); i++)
		time_account_add(&account, &waits[i], &held, 4);
	ck_assert(held == 4 && account.waits.len == 4 && !account.ongoing.len);
	for (size_t i = 0; i < held; i++) {
		ck_assert_uint_eq(account.waits.at[i].ns, expected[i]);
		ck_assert_uint_eq(account.waits.at[i].key.culprit_kind,
				  i < 2 ? CULPRIT_TASK : CULPRIT_UNKNOWN);
	}
	time_account_free(&account);
}
END_TEST

START_TEST(further_names_share_a_group)
{
	struct model model = model_with_sites(0);
	char name[16];

	for (int i = 0; i < TIME_NAMES_MAX + 3; i++) {
		TEXT_FORMAT(name, "t%d", i);
		feed_thread_time(&model, name, 1, PARTS(2), NO_WAITS);
	}
	feed_thread_time(&model, "t0", 0, PARTS(1), NO_WAITS);
	const struct time_group *rest = &model.time.groups.at[TIME_NAMES_MAX];

	ck_assert_str_eq(rest->name, TIME_OTHER_NAMES);
	ck_assert(rest->threads == 3 && rest->time.parts[PART_RUNNING] == 6);
	expect_run(&model, NULL, 2 * (TIME_NAMES_MAX + 3) + 1, "");
	model_free(&model);
}
END_TEST

START_TEST(sums_do_not_wrap)
{
	struct model model = model_with_sites(0);
	const uint64_t half = UINT64_C(1) << 63;

	for (int i = 0; i < 4; i++)
		feed_thread_time(&model, i % 2 ? "a" : "b", 0, PARTS(1, 0, half),
				 WAITS(BLOCKED(POLL, half, 1, BY_TASK("c"))));
	expect_run(
		&model, NULL, UINT64_MAX,
		"18446744073709551615 4 9223372036854775808 poll|next  server.c:40|woken by c\n");
	model_free(&model);
}
END_TEST

START_TEST(a_record_that_makes_no_sense_changes_nothing)
{
	const struct wait_key keys[] = {
		{ .part = PART_RUNNING },
		{ .part = PART_BLOCKED, .site = FLUSH + 1 },
		{ .part = PART_BLOCKED, .culprit_site = FLUSH + 1 },
		{ .part = PART_BLOCKED, .culprit_kind = CULPRIT_KINDS },
		{ .part = PART_BLOCKED, .cause = CAUSES_MAX },
	};
	const struct time_head owners[] = {
		{ TIME_OWNERS, .kind = WINDOW_REGION },
		{ TIME_OF_ROW, .kind = WINDOW_CONTROL },
		{ TIME_OF_SLOW, .kind = WINDOW_KINDS },
	};
	struct model model = model_with_sites(0);

	for (size_t i = 0; i < ARRAY_LEN(keys); i++)
		ck_assert_int_eq(feed_try_time(&model, (struct time_head){ 0 }, 0, PARTS(1),
					       WAITS(BLOCKED(POLL, 1, 1, BY_TASK("a")),
						     { keys[i], .ns = 1 })),
				 -EBADMSG);
	for (size_t i = 0; i < ARRAY_LEN(owners); i++)
		ck_assert_int_eq(feed_try_time(&model, owners[i], 0, PARTS(1), NO_WAITS), -EBADMSG);
	ck_assert(!model.time.groups.len && !model.windows.rows.len);
	model_free(&model);
}
END_TEST

START_TEST(a_line_opens_into_the_callers_that_have_a_share_of_it)
{
	struct model model = model_with_sites(0);
	const uint32_t rare = feed_site(&model, CAUSE_FUTEX, "lookup", "cache.c:15", "scan");
	char text[256] = "";

	feed_thread_time(&model, "worker", 1, PARTS(0, 0, 1500),
			 WAITS(BLOCKED(LOOKUP, 300, 3, BY_TASK("a")),
			       BLOCKED(LOOKUP_AGAIN, 400, 1, BY_TASK("b")),
			       BLOCKED(LOOKUP_AGAIN, 280, 1, BY_TASK("c")),
			       BLOCKED(rare, 20, 2, BY_TASK("a")),
			       BLOCKED(POLL, 500, 1, BY_TASK("a"))));
	struct time_split split = time_split_of_run(&model, NULL);

	VEC_EACH(line, split.lines) {
		branch_list branches = wait_branches_of(&model, &split, line);

		VEC_EACH(branch, branches)
			TEXT_APPEND(text, "%ju %s, %s\n", (uintmax_t)branch->line.ns,
				    wait_branches_text(&model, branch).text,
				    wait_text_waker(&branch->line).text);
		VEC_FREE(branches);
	}
	ck_assert_str_eq(text, "680 from put, 59% woken by b\n"
			       "300 from get, woken by a\n"
			       "20 from other callers, woken by a\n");
	time_split_free(&split);
	model_free(&model);
}
END_TEST

SUITE(time_split, a_line_opens_into_the_callers_that_have_a_share_of_it,
      lines_join_callers_and_names_and_add_up, no_two_runnable_lines_read_alike,
      an_ongoing_wait_is_replaced_and_cut_at_a_baseline,
      the_longest_since_a_baseline_is_true_or_unknown,
      waits_that_come_before_their_window_closes_raise_its_part, with_only_parts_there_are_no_lines,
      past_a_limit_a_wait_loses_its_culprit_and_then_its_line, further_names_share_a_group,
      sums_do_not_wrap, a_record_that_makes_no_sense_changes_nothing);
