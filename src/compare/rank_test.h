/*
 * The Mann-Whitney test, and the Hodges-Lehmann interval that goes with it, for two samples of one
 * size. Neither assumes a shape for the noise, so a few wild runs move them little.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct rank_test {
	double p;       /* two-sided */
	double least_p; /* that these values could have given, however they fell to the sides */
	bool rose;      /* the new values tend to be the larger */
};

struct rank_test rank_test(const long double *old, const long double *new, size_t count);

/*
 * The level at which each of several tests must be judged, so that the chance of any false alarm
 * is at most `risk`. This is Tarone's form of Bonferroni's correction: a test that could never
 * reach the level, such as that of a constant, does not lower it.
 */
double rank_test_level(const struct rank_test *tests, size_t count, double risk);

/* Where the ends of an interval lie among the sorted differences, from 1; 0 if there is none. */
size_t rank_test_interval_rank(size_t count, double level);

struct rank_interval {
	long double low, high;
};

/* Of the shift from old to new. `rank` is not 0. */
struct rank_interval rank_test_interval(const long double *old, const long double *new,
					size_t count, size_t rank);

long double rank_test_median(const long double *values, size_t count);
