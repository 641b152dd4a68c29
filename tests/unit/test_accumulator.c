#include "base/clock.h"
#include "tests/unit/counting.h"
#include "tests/unit/suites.h"

#define TIMES "user_time,system_time"

static void spend(struct counting *counting, long user_us, long system_us)
{
	counting_spend(counting, user_us, system_us);
	accumulator_read(&counting->accumulator);
}

static uint64_t whole(const struct counting *counting, size_t id)
{
	count_list sums = { 0 };
	uint64_t value;

	accumulator_sum_whole(&counting->accumulator, &sums);
	value = sums.at[id].value;
	VEC_FREE(sums);
	return value;
}

START_TEST(only_what_happens_while_on_is_counted)
{
	struct counting *counting = counting_new(TIMES ",duration_time", COUNT_BY_PERF, false);
	struct accumulator *accumulator = &counting->accumulator;
	uint64_t opened_ns, closed_ns;

	spend(counting, 1, 0);
	opened_ns = accumulator->read_ns;
	accumulator_switch(accumulator, NULL, true);
	spend(counting, 20, 0);
	spend(counting, 300, 0);
	closed_ns = accumulator->read_ns;
	accumulator_switch(accumulator, NULL, false);
	spend(counting, 4000, 0);
	ck_assert_uint_eq(counting_total(counting, 0), 320 * NS_PER_US);
	ck_assert_uint_eq(whole(counting, 0), 4321 * NS_PER_US);
	ck_assert_uint_eq(accumulator->open_ns, closed_ns - opened_ns);
	ck_assert_uint_eq(counting_total(counting, 2), closed_ns - opened_ns);
	counting_free(counting);
}
END_TEST

START_TEST(a_name_switches_one_event)
{
	struct counting *counting = counting_new(TIMES, COUNT_BY_PERF, true);
	struct accumulator *accumulator = &counting->accumulator;

	spend(counting, 1, 2);
	accumulator_switch(accumulator, "user_time", false);
	ck_assert(accumulator_is_on(accumulator));
	spend(counting, 10, 20);
	accumulator_switch(accumulator, "system_time", false);
	ck_assert(!accumulator_is_on(accumulator));
	spend(counting, 100, 200);
	ck_assert_uint_eq(counting_total(counting, 0), 1 * NS_PER_US);
	ck_assert_uint_eq(counting_total(counting, 1), 22 * NS_PER_US);
	ck_assert(accumulator_knows(accumulator, "user_time"));
	ck_assert(!accumulator_knows(accumulator, "user"));
	counting_free(counting);
}
END_TEST

START_TEST(a_restart_forgets_what_came_before)
{
	struct counting *counting = counting_new(TIMES, COUNT_BY_PERF, true);

	counting_spend(counting, 1, 0);
	accumulator_restart(&counting->accumulator);
	spend(counting, 20, 0);
	ck_assert_uint_eq(counting_total(counting, 0), 20 * NS_PER_US);
	counting_free(counting);
}
END_TEST

START_TEST(an_event_counts_from_its_adding_to_its_removal)
{
	struct counting *counting = counting_new("user_time", COUNT_BY_PERF, true);

	spend(counting, 1, 1);
	counting_add(counting, "system_time", true);
	spend(counting, 20, 20);
	accumulator_remove(&counting->accumulator, 1);
	spend(counting, 300, 300);
	ck_assert_uint_eq(counting_total(counting, 0), 321 * NS_PER_US);
	ck_assert_uint_eq(counting_total(counting, 1), 20 * NS_PER_US);
	counting_free(counting);
}
END_TEST

START_TEST(in_regions_an_event_must_be_both_on_and_inside)
{
	struct counting *counting = counting_new(TIMES, COUNT_BY_PERF_IN_REGIONS, true);

	spend(counting, 1, 0);
	counting->accumulator.inside = true;
	spend(counting, 20, 0);
	accumulator_switch(&counting->accumulator, NULL, false);
	spend(counting, 300, 0);
	ck_assert_uint_eq(counting_total(counting, 0), 20 * NS_PER_US);
	counting_free(counting);
}
END_TEST

START_TEST(an_event_has_no_value_until_it_has_been_on)
{
	struct counting *counting = counting_new("user_time", COUNT_BY_PERF, false);
	record_list told;

	for (int round = 0; round < 3; round++) {
		accumulator_switch(&counting->accumulator, NULL, true);
		accumulator_switch(&counting->accumulator, NULL, false);
		accumulator_tell(&counting->accumulator);
	}
	told = counting_records(counting, RECORD_EVENT);
	ck_assert_uint_eq(told.len, 2);
	ck_assert_uint_eq(((const struct record_event *)told.at[0])->info.status, STATUS_GATED);
	ck_assert_uint_eq(((const struct record_event *)told.at[1])->info.status, STATUS_COUNTED);
	VEC_FREE(told);
	counting_free(counting);
}
END_TEST

SUITE(accumulator, only_what_happens_while_on_is_counted, a_name_switches_one_event,
      a_restart_forgets_what_came_before, an_event_counts_from_its_adding_to_its_removal,
      in_regions_an_event_must_be_both_on_and_inside, an_event_has_no_value_until_it_has_been_on);
