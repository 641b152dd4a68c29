#include <math.h>
#include <stdlib.h>

#include "compare/rank_test.h"
#include "tests/unit/suites.h"

enum {
	MOST = 60
};

/* The p-value by the definition: every way to deal the pooled values to the sides. */
static double dealt_p(const long double *pool, unsigned count)
{
	const unsigned given = ((1U << count) - 1) << count;
	long distances[2] = { 0 }, as_far = 0, all = 0;

	for (unsigned pass = 0; pass < 2; pass++)
		for (unsigned news = 0; news < 1U << 2 * count; news++) {
			long score = -(long)count * count;

			if ((unsigned)__builtin_popcount(news) != count || (!pass && news != given))
				continue;
			for (unsigned i = 0; i < 2 * count; i++)
				for (unsigned j = 0; j < 2 * count; j++)
					if (news >> i & 1 && !(news >> j & 1))
						score += (pool[i] > pool[j]) + (pool[i] >= pool[j]);
			distances[pass] = labs(score);
			all += pass;
			as_far += pass && distances[1] >= distances[0];
		}
	return (double)as_far / (double)all;
}

START_TEST(p_is_that_of_dealing_the_values_in_every_way)
{
	unsigned seed = 1;

	for (unsigned trial = 0; trial < 200; trial++) {
		const unsigned count = 1 + trial % 6, kinds = 2 + trial % 11;
		long double pool[12];

		for (unsigned i = 0; i < 2 * count; i++)
			pool[i] = (unsigned)rand_r(&seed) % kinds + (i >= count && trial % 2);
		const struct rank_test test = rank_test(pool, pool + count, count);

		ck_assert_double_eq_tol(test.p, dealt_p(pool, count), 1e-12);
		ck_assert_double_le(test.least_p, test.p);
	}
}
END_TEST

START_TEST(sides_that_do_not_overlap_have_the_least_p)
{
	const long double old[] = { 3, 1, 2, 5, 4 }, new[] = { 9, 6, 8, 7, 10 };
	const struct rank_test test = rank_test(old, new, 5);

	ck_assert_double_eq_tol(test.p, 2.0 / 252, 1e-12);
	ck_assert_double_eq(test.least_p, test.p);
	ck_assert(test.rose);
	ck_assert(!rank_test(new, old, 5).rose);
}
END_TEST

/* The tables give 2, 23, 127 and 317 as the largest U that is significant at 5%. */
START_TEST(the_interval_ends_where_the_published_tables_say)
{
	ck_assert_uint_eq(rank_test_interval_rank(3, 0.05), 0);
	ck_assert_uint_eq(rank_test_interval_rank(5, 0.05), 3);
	ck_assert_uint_eq(rank_test_interval_rank(10, 0.05), 24);
	ck_assert_uint_eq(rank_test_interval_rank(20, 0.05), 128);
	/* The normal curve errs by one, on the wide side. */
	ck_assert_uint_eq(rank_test_interval_rank(30, 0.05), 317);
}
END_TEST

static void check_coverage(size_t count)
{
	const size_t rank = rank_test_interval_rank(count, 0.05);
	unsigned seed = 2, held = 0;

	for (unsigned trial = 0; trial < 1000; trial++) {
		long double old[MOST], new[MOST];

		for (size_t i = 0; i < count; i++) {
			old[i] = -log((rand_r(&seed) + 1.0) / RAND_MAX);
			new[i] = 7 - log((rand_r(&seed) + 1.0) / RAND_MAX);
		}
		const struct rank_interval interval = rank_test_interval(old, new, count, rank);

		held += interval.low <= 7 && 7 <= interval.high;
	}
	ck_assert_uint_ge(held, 935);
	ck_assert_uint_le(held, 975);
}

START_TEST(the_interval_holds_the_true_shift_as_often_as_it_claims)
{
	check_coverage(10);
	check_coverage(30);
}
END_TEST

START_TEST(tests_that_cannot_reach_the_level_do_not_lower_it)
{
	struct rank_test tests[MOST];

	for (size_t i = 0; i < MOST; i++)
		tests[i] = (struct rank_test){ .p = 1, .least_p = i < 4 ? 1e-9 : i < 30 ? 0.5 : 1 };
	ck_assert_double_eq(rank_test_level(tests, MOST, 0.05), 0.05 / 4);
	ck_assert_double_eq(rank_test_level(tests, 0, 0.05), 0.05);
}
END_TEST

START_TEST(a_median_of_an_even_count_lies_between_two_values)
{
	const long double values[] = { 9, 1, 4, 3, 100 };

	ck_assert(rank_test_median(values, 5) == 4);
	ck_assert(rank_test_median(values, 4) == 3.5L);
}
END_TEST

SUITE(rank_test, p_is_that_of_dealing_the_values_in_every_way,
      sides_that_do_not_overlap_have_the_least_p, the_interval_ends_where_the_published_tables_say,
      the_interval_holds_the_true_shift_as_often_as_it_claims,
      tests_that_cannot_reach_the_level_do_not_lower_it,
      a_median_of_an_even_count_lies_between_two_values);
