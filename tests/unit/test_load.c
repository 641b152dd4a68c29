#include "base/clock.h"
#include "kernel/host/cpu_load.h"
#include "model/load.h"
#include "tests/unit/suites.h"
#include "tests/unit/tree.h"

static struct load_sample read_from(const struct file *files)
{
	char *root = tree_plant(files);
	struct load_sample sample;

	ck_assert_int_eq(cpu_load_read(root, true, &sample), 0);
	tree_fell(root);
	return sample;
}

START_TEST(idle_and_stolen_time_are_not_busy_and_guests_count_once)
{
	const struct load_sample sample = read_from((const struct file[]){
		{ "stat", "cpu  100 20 30 700 50 4 6 90 60 10\ncpu0 1 1 1 1 1 1 1 1 1 1\n" },
		{ "loadavg", "0.52 0.58 0.59 13/264 28498\n" },
		{ "schedstat", "version 15\ntimestamp 7\ncpu0 1 0 2 3 4 5 6000 700 8\n"
			       "domain0 3 1 1 1 1 1 1 1 1 1\ncpu1 1 0 2 3 4 5 6000 50 8\n" },
		{ 0 } });

	ck_assert_uint_eq(sample.busy_ns * 1000, sample.all_ns * 160);
	ck_assert_uint_eq(sample.wait_ns, 750);
	ck_assert_uint_eq(sample.runnable, 12);
}
END_TEST

START_TEST(a_kernel_without_schedstats_has_no_waiting_time)
{
	const struct file files[] = { { "stat", "cpu  1 0 0 1 0 0 0 0 0 0\n" }, { 0 } };

	ck_assert_uint_eq(read_from(files).wait_ns, LOAD_UNKNOWN);
}
END_TEST

START_TEST(the_load_is_the_difference_of_two_samples)
{
	struct load load = { 0 };

	load_take(&load, &(struct load_sample){ 7 * NS_PER_S, 90 * NS_PER_S, NS_PER_S, 4, 0 }, 0);
	ck_assert_double_lt(load_busy_rate(&load), 0);
	load_take(&load, &(struct load_sample){ 8 * NS_PER_S, 94 * NS_PER_S, 3 * NS_PER_S, 4, 9 },
		  NS_PER_S);
	ck_assert_double_eq(load.busy, 0.25);
	ck_assert_double_eq(load_busy_rate(&load), NS_PER_S);
	ck_assert_double_eq(load.waiting, 2);
	ck_assert_uint_eq(load_busy_since(&load, &(struct load){ 0 }), NS_PER_S);

	load_take(&load, &(struct load_sample){ 12 * NS_PER_S, 98 * NS_PER_S, LOAD_UNKNOWN, 4, 9 },
		  2 * NS_PER_S);
	ck_assert_double_eq(load.busy, 1);
	ck_assert_double_eq(load.waiting, 5);
	ck_assert(!load.is_average);
}
END_TEST

SUITE(load, idle_and_stolen_time_are_not_busy_and_guests_count_once,
      a_kernel_without_schedstats_has_no_waiting_time, the_load_is_the_difference_of_two_samples);
