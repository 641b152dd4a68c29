/* One thread's time from the scheduler's sums and switch records. All times here are in ms. */
#include "base/clock.h"
#include "capture/count/thread_time.h"
#include "tests/unit/suites.h"

#define MS(ms) ((uint64_t)(ms)*NS_PER_MS)

#define ASSERT_SPLIT(time, running, runnable, blocked, other)                                      \
	do {                                                                                       \
		ck_assert_uint_eq((time).split.parts[PART_RUNNING], MS(running));                  \
		ck_assert_uint_eq((time).split.parts[PART_RUNNABLE], MS(runnable));                \
		ck_assert_uint_eq((time).split.parts[PART_BLOCKED], MS(blocked));                  \
		ck_assert_uint_eq((time).split.parts[PART_OTHER], MS(other));                      \
	} while (0)

static struct thread_look seen(int at, char state, int ran, int waited, uint64_t sleeps)
{
	return (struct thread_look){ .began_ns = MS(at),
				     .time_ns = MS(at),
				     .cpu_ns = MS(ran),
				     .waited_ns = MS(waited),
				     .sleeps = sleeps,
				     .runnable = state == 'R' };
}

static void look(struct thread_time *time, struct thread_look seen, bool cut)
{
	thread_time_look(time, &seen, cut);
}

/* Born at 0, it waits until 2, runs until 10 and then goes into that state. */
static struct thread_time after_one_turn(enum thread_state state)
{
	struct thread_time time;

	thread_time_bear(&time, 0, true);
	thread_time_move(&time, THREAD_ON_CPU, MS(2));
	thread_time_move(&time, state, MS(10));
	return time;
}

START_TEST(a_last_turn_is_running_before_the_sum_has_it)
{
	struct thread_time time;

	thread_time_bear(&time, 0, true);
	thread_time_move(&time, THREAD_ON_CPU, MS(2));
	thread_time_move(&time, THREAD_EXITING, MS(3));
	look(&time, seen(3, 'R', 0, 2, 0), false);
	ASSERT_SPLIT(time, 1, 2, 0, 0);
	look(&time, seen(4, 'R', 2, 2, 0), false);
	ASSERT_SPLIT(time, 2, 2, 0, 0);
}
END_TEST

START_TEST(a_wait_that_has_not_ended_is_runnable_once)
{
	struct thread_time time = after_one_turn(THREAD_WAITING);

	look(&time, seen(30, 'R', 8, 2, 0), true);
	ASSERT_SPLIT(time, 8, 22, 0, 0);
	thread_time_move(&time, THREAD_ON_CPU, MS(35));
	thread_time_move(&time, THREAD_ASLEEP, MS(36));
	look(&time, seen(100, 'S', 9, 27, 0), false);
	ASSERT_SPLIT(time, 9, 27, 64, 0);
}
END_TEST

START_TEST(records_make_up_for_a_lagging_sum_but_not_for_stolen_time)
{
	struct thread_time time = after_one_turn(THREAD_ASLEEP);

	thread_time_move(&time, THREAD_ON_CPU, MS(20));
	look(&time, seen(26, 'R', 11, 3, 0), true);
	ASSERT_SPLIT(time, 14, 3, 9, 0);
	thread_time_move(&time, THREAD_ASLEEP, MS(40));
	look(&time, seen(41, 'S', 23, 3, 0), true);
	ASSERT_SPLIT(time, 23, 3, 10, 5);
	ck_assert_uint_eq(time.split.unknown_ns, 0);
}
END_TEST

START_TEST(a_woken_thread_is_split_when_it_runs_and_is_unknown_at_a_cut)
{
	for (int cut = 0; cut < 2; cut++) {
		struct thread_time time = after_one_turn(THREAD_ASLEEP);

		look(&time, seen(20, 'S', 8, 2, 0), false);
		look(&time, seen(30, 'R', 8, 2, 0), cut);
		thread_time_move(&time, THREAD_ON_CPU, MS(40));
		thread_time_move(&time, THREAD_WAITING, MS(41));
		look(&time, seen(41, 'R', 9, 16, 0), false);
		ASSERT_SPLIT(time, 9, cut ? 12 : 16, cut ? 10 : 16, cut ? 10 : 0);
	}
}
END_TEST

START_TEST(the_last_sleep_is_unknown_unless_the_zombie_is_seen)
{
	const struct thread_look zombie = seen(60, 'Z', 12, 6, 0);

	for (int is_seen = 0; is_seen < 2; is_seen++) {
		struct thread_time time = after_one_turn(THREAD_ASLEEP);

		thread_time_move(&time, THREAD_ON_CPU, MS(30));
		thread_time_move(&time, THREAD_EXITING, MS(31));
		thread_time_end(&time, is_seen ? &zombie : NULL, MS(60));
		ck_assert((time.split.parts[PART_BLOCKED] > 0) == is_seen);
		ck_assert_uint_eq(time.split.unknown_ns, is_seen ? 0 : MS(20));
		ck_assert_uint_eq(time.split.parts[PART_RUNNING], is_seen ? MS(12) : MS(9));
		ck_assert_uint_eq(time.split.parts[PART_RUNNABLE], is_seen ? MS(6) : MS(2));
	}
}
END_TEST

START_TEST(waiting_for_a_marker_is_other)
{
	struct thread_time time = after_one_turn(THREAD_ASLEEP);
	struct thread_look marker = seen(13, 'S', 8, 2, 0);

	marker.at_marker = true;
	look(&time, marker, true);
	thread_time_move(&time, THREAD_ON_CPU, MS(17));
	thread_time_move(&time, THREAD_ASLEEP, MS(18));
	look(&time, seen(30, 'S', 9, 6, 0), false);
	ASSERT_SPLIT(time, 9, 2, 12, 7);
}
END_TEST

START_TEST(without_records_a_long_wait_for_a_cpu_is_never_blocked)
{
	struct thread_time time;

	thread_time_bear(&time, 0, false);
	look(&time, seen(10, 'S', 1, 0, 1), false);
	for (int at = 20; at <= 100; at += 10)
		look(&time, seen(at, 'R', 1, 0, 1), false);
	ASSERT_SPLIT(time, 1, 0, 9, 0);
	look(&time, seen(110, 'S', 3, 90, 2), false);
	ASSERT_SPLIT(time, 3, 90, 17, 0);
	thread_time_end(&time, NULL, MS(120));
	ASSERT_SPLIT(time, 3, 90, 17, 10);
}
END_TEST

START_TEST(without_records_a_lag_at_a_cut_is_not_counted_again)
{
	struct thread_time time;

	thread_time_bear(&time, 0, false);
	look(&time, seen(10, 'R', 7, 0, 0), true);
	ASSERT_SPLIT(time, 7, 0, 0, 3);
	look(&time, seen(30, 'S', 12, 0, 1), true);
	ASSERT_SPLIT(time, 9, 0, 18, 3);
}
END_TEST

/* It was born at 1, and waited until 12. What is split at once would count under its first name. */
START_TEST(the_doubt_of_a_birth_is_split_with_the_sleep_that_it_may_belong_to)
{
	struct thread_time time;

	thread_time_bear_between(&time, 0, MS(8));
	look(&time, seen(8, 'R', 0, 0, 0), false);
	ASSERT_SPLIT(time, 0, 0, 0, 0);
	look(&time, seen(30, 'S', 1, 11, 1), false);
	ASSERT_SPLIT(time, 1, 11, 10, 8);
	ck_assert_uint_eq(time.split.unknown_ns, MS(8));
}
END_TEST

START_TEST(the_sums_of_a_new_thread_narrow_the_doubt_of_its_birth)
{
	struct thread_time time;

	thread_time_bear_between(&time, 0, MS(8));
	look(&time, seen(8, 'R', 0, 0, 0), false);
	look(&time, seen(18, 'S', 4, 12, 1), false);
	ASSERT_SPLIT(time, 4, 12, 0, 2);
	look(&time, seen(28, 'S', 4, 12, 1), false);
	ASSERT_SPLIT(time, 4, 12, 10, 2);
}
END_TEST

SUITE(thread_time, a_last_turn_is_running_before_the_sum_has_it,
      a_wait_that_has_not_ended_is_runnable_once,
      records_make_up_for_a_lagging_sum_but_not_for_stolen_time,
      a_woken_thread_is_split_when_it_runs_and_is_unknown_at_a_cut,
      the_last_sleep_is_unknown_unless_the_zombie_is_seen, waiting_for_a_marker_is_other,
      without_records_a_long_wait_for_a_cpu_is_never_blocked,
      without_records_a_lag_at_a_cut_is_not_counted_again,
      the_doubt_of_a_birth_is_split_with_the_sleep_that_it_may_belong_to,
      the_sums_of_a_new_thread_narrow_the_doubt_of_its_birth);
