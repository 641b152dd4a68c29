#include <string.h>

#include "base/clock.h"
#include "model/task/task_query.h"
#include "tests/unit/feed.h"
#include "tests/unit/suites.h"

enum {
	FAULTS,
	SWITCHES,
	MAKE = 10,
	COMPILER,
	OTHER_COMPILER,
};

static void tell_process(struct model *model, int32_t pid, int32_t parent, const char *cgroup)
{
	const struct record_process record = { .head.type = RECORD_PROCESS,
					       .pid = pid,
					       .parent = parent };
	char texts[32] = "";

	memcpy(texts + 1, cgroup, strlen(cgroup) + 1);
	ck_assert_int_eq(feed_try(model, &record, sizeof(record), texts, sizeof(texts)), 0);
}

/* Two refreshes of a second each. The other compiler is no child of make, and starts late. */
static struct model build(void)
{
	struct model model = feed_engine_model();

	model.task_history.is_kept = true;
	tell_process(&model, MAKE, 1, "/jobs");
	tell_process(&model, COMPILER, MAKE, "/jobs/one");
	tell_process(&model, OTHER_COMPILER, 1, "/jobs-too");
	feed_task_counts(&model, 1,
			 TASK_COUNTS({ { MAKE, MAKE, 0, "make", 0, 0 }, { 1, 2 } },
				     { { COMPILER, COMPILER, 0, "cc1", 0, 0 }, { 10, 20 } }));
	feed_reading(&model, NS_PER_S, READING_REFRESH, COUNTS(EXACTLY(11), EXACTLY(22)));
	feed_task_counts(
		&model, NS_PER_S + 1,
		TASK_COUNTS({ { COMPILER, COMPILER, 1, "cc1", 0, 0 }, { 30, 0 } },
			    { { OTHER_COMPILER, OTHER_COMPILER, 0, "cc1", 0, 0 }, { 100, 200 } }));
	feed_reading(&model, 2 * NS_PER_S, READING_REFRESH, COUNTS(EXACTLY(141), EXACTLY(222)));
	return model;
}

static void expect_faults(struct task_match match, uint64_t first, uint64_t second)
{
	struct model whole = build(), narrowed;
	const struct model_event *faults;

	focus_narrow(&narrowed, &whole, &(struct focus){ .tasks = match });
	faults = &narrowed.events.at[FAULTS];
	ck_assert_uint_eq(model_value(faults, SPAN_RUN).number, first + second);
	ck_assert_uint_eq(model_value(faults, SPAN_REFRESH).number, second);
	ck_assert_uint_eq(faults->history_length, 2);
	ck_assert_double_eq(faults->history[0], (double)first);
	ck_assert_double_eq(faults->history[1], (double)second);
	focus_release(&narrowed);
	ck_assert_uint_eq(model_value(&whole.events.at[FAULTS], SPAN_RUN).number, 141);
	model_free(&whole);
}

START_TEST(each_kind_of_focus_has_its_counts_and_its_past)
{
	expect_faults((struct task_match){ 0 }, 11, 130);
	expect_faults((struct task_match){ .pid = MAKE }, 1, 0);
	expect_faults((struct task_match){ .pid = MAKE, .descendants = true }, 11, 30);
	expect_faults((struct task_match){ .command = "cc1" }, 10, 130);
	expect_faults((struct task_match){ .cgroup = "/jobs" }, 11, 30);
	expect_faults((struct task_match){ .cgroup = "/" }, 11, 130);
	expect_faults((struct task_match){ .command = "cc1", .cgroup = "/jobs" }, 10, 30);
	expect_faults((struct task_match){ .command = "cc" }, 0, 0);
}
END_TEST

START_TEST(an_event_without_task_counts_has_the_reason)
{
	struct model whole = build(), narrowed;

	feed_event(&whole, "cpu-migrations", STATUS_COUNTED);
	feed_reading(&whole, 3 * NS_PER_S, READING_REFRESH,
		     COUNTS(EXACTLY(141), EXACTLY(222), EXACTLY(5)));
	focus_narrow(&narrowed, &whole, &(struct focus){ .tasks.pid = MAKE });
	ck_assert(!status_has_value(model_value(&narrowed.events.at[2], SPAN_RUN).status));
	ck_assert_str_eq(narrowed.events.at[2].info.note, "it is not counted by task");
	focus_release(&narrowed);
	model_free(&whole);
}
END_TEST

START_TEST(a_window_has_the_counts_of_its_row)
{
	struct model whole = build(), narrowed;

	feed_window(&whole, "a", 2 * NS_PER_S, 2 * NS_PER_S + 5, 0, COUNTS(EXACTLY(3), EXACTLY(4)));
	feed_window(&whole, "b", 2 * NS_PER_S, 2 * NS_PER_S + 9, 0, COUNTS(EXACTLY(7), EXACTLY(8)));
	feed_reading(&whole, 3 * NS_PER_S, READING_REFRESH, COUNTS(EXACTLY(151), EXACTLY(234)));
	focus_narrow(&narrowed, &whole, &(struct focus){ .window = 2 });
	ck_assert_uint_eq(model_value(&narrowed.events.at[SWITCHES], SPAN_RUN).number, 8);
	ck_assert_uint_eq(model_value(&narrowed.events.at[SWITCHES], SPAN_REFRESH).number, 8);
	focus_release(&narrowed);
	model_free(&whole);
}
END_TEST

START_TEST(a_process_that_is_its_own_parent_ends_the_search)
{
	struct model whole = feed_engine_model();

	tell_process(&whole, 5, 6, "");
	tell_process(&whole, 6, 5, "");
	whole.focus.tasks = (struct task_match){ .pid = 7, .descendants = true };
	ck_assert(!focus_admits(&whole, 5, 0, "loop"));
	model_free(&whole);
}
END_TEST

START_TEST(a_crowded_past_is_forgotten_and_not_shown_as_zero)
{
	enum {
		CROWD = TASK_HISTORY_RATES_MAX / 5
	};
	struct model whole = feed_engine_model(), narrowed;
	struct fed_task_count *crowd = alloc_array(CROWD, sizeof(*crowd));

	whole.task_history.is_kept = true;
	for (int32_t i = 0; i < CROWD; i++)
		crowd[i] = (struct fed_task_count){ { i + 1, i + 1, 0, "one", 0, 0 }, { 1, 1 } };
	for (uint64_t second = 1; second <= 4; second++) {
		feed_task_counts(&whole, second * NS_PER_S, crowd, CROWD);
		feed_reading(&whole, second * NS_PER_S, READING_REFRESH,
			     COUNTS(EXACTLY(second * CROWD), EXACTLY(second * CROWD)));
	}
	focus_narrow(&narrowed, &whole, &(struct focus){ .tasks.pid = 1 });
	ck_assert_uint_eq(narrowed.events.at[FAULTS].history_length, 2);
	ck_assert_double_eq(narrowed.events.at[FAULTS].history[0], 1);
	ck_assert_uint_eq(model_value(&narrowed.events.at[FAULTS], SPAN_RUN).number, 4);
	focus_release(&narrowed);
	model_free(&whole);
	free(crowd);
}
END_TEST

SUITE(focus, each_kind_of_focus_has_its_counts_and_its_past,
      an_event_without_task_counts_has_the_reason, a_window_has_the_counts_of_its_row,
      a_process_that_is_its_own_parent_ends_the_search,
      a_crowded_past_is_forgotten_and_not_shown_as_zero);
