#include "compare/rank_test.h"

#include <math.h>
#include <sys/param.h>

#include "base/alloc.h"

/*
 * A score here is twice the statistic U, so that it is whole: each pair of an old and a new value
 * adds 2 if the new one is larger, and 1 if they are equal.
 */
enum {
	EXACT_COUNT_MAX = 20 /* past this, counting is slow and the normal curve is close */
};

typedef VEC(size_t) tie_list; /* how many times each value occurs, in ascending order */

/* How scores fall when the values are dealt to the sides at random. It is symmetric. */
struct distribution {
	size_t top;      /* the highest score that any values could have */
	double *at_most; /* by score; or NULL, and then the next two stand for it */
	double deviation, half_step;
};

static int by_value(const void *left, const void *right)
{
	const long double a = *(const long double *)left, b = *(const long double *)right;

	return (a > b) - (a < b);
}

static long double *sorted_copy(const long double *values, size_t count)
{
	long double *copy = alloc_copy(values, count * sizeof(*values));

	qsort(copy, count, sizeof(*copy), by_value);
	return copy;
}

/* `ways` is by how many of the `dealt` values are new, and then by score. */
static void deal_tie(const double *ways, double *next, size_t count, size_t dealt, size_t tie)
{
	const size_t scores = 2 * count * count + 1;

	for (size_t news = dealt - MIN(dealt, count); news <= MIN(dealt, count); news++) {
		const size_t olds = dealt - news;
		double choices = 1;

		for (size_t more = 0; more <= tie && news + more <= count; more++) {
			const size_t gain = more * (2 * olds + tie - more);

			for (size_t score = 0;
			     olds + tie - more <= count && score <= 2 * news * olds; score++)
				next[(news + more) * scores + score + gain] +=
					choices * ways[news * scores + score];
			choices *= (double)(tie - more) / (double)(more + 1);
		}
	}
}

static double *count_scores(const tie_list *ties, size_t count)
{
	const size_t scores = 2 * count * count + 1;
	double *ways = alloc_array((count + 1) * scores, sizeof(*ways));
	double *at_most = alloc_array(scores, sizeof(*at_most)), all = 0;
	size_t dealt = 0;

	ways[0] = 1;
	VEC_EACH(tie, *ties) {
		double *next = alloc_array((count + 1) * scores, sizeof(*next));

		deal_tie(ways, next, count, dealt, *tie);
		free(ways);
		ways = next;
		dealt += *tie;
	}
	for (size_t score = 0; score < scores; score++)
		at_most[score] = all += ways[count * scores + score];
	for (size_t score = 0; score < scores; score++)
		at_most[score] /= all;
	free(ways);
	return at_most;
}

static struct distribution distribution_of(const tie_list *ties, size_t count)
{
	struct distribution distribution = { .top = 2 * count * count };
	const double n = (double)count, all = 2 * n;
	size_t step = 2 * count;
	double tied = 0;

	if (count <= EXACT_COUNT_MAX) {
		distribution.at_most = count_scores(ties, count);
		return distribution;
	}
	for (size_t i = 0; i < ties->len; i++) {
		tied += pow((double)ties->at[i], 3) - (double)ties->at[i];
		if (i)
			step = MIN(step, ties->at[i - 1] + ties->at[i]);
	}
	distribution.deviation = sqrt(n * n / 3 * (all + 1 - tied / (all * (all - 1))));
	distribution.half_step = (double)step / 2;
	return distribution;
}

/* The chance of a score that is at least as far from the middle. */
static double chance_of(const struct distribution *distribution, size_t score)
{
	const size_t low = MIN(score, distribution->top - score);
	const double distance = (double)distribution->top / 2 - (double)low;

	if (distribution->at_most)
		return fmin(1, 2 * distribution->at_most[low]);
	return fmin(1,
		    erfc((distance - distribution->half_step) / distribution->deviation / M_SQRT2));
}

static size_t skip_value(const long double *values, size_t count, size_t *at, long double value)
{
	const size_t from = *at;

	while (*at < count && values[*at] == value)
		++*at;
	return *at - from;
}

struct rank_test rank_test(const long double *old, const long double *new, size_t count)
{
	long double *olds = sorted_copy(old, count), *news = sorted_copy(new, count);
	struct rank_test test = { .p = 1, .least_p = 1 };
	size_t score = 0, least_score = 0;
	tie_list ties = { 0 };

	for (size_t i = 0, j = 0; i < count || j < count;) {
		const long double value =
			j == count || (i < count && olds[i] < news[j]) ? olds[i] : news[j];
		const size_t below = i, start = i + j;
		const size_t tied_old = skip_value(olds, count, &i, value);

		score += skip_value(news, count, &j, value) * (2 * below + tied_old);
		*VEC_PUSH(ties) = i + j - start;
		/* Even with the lower half on one side, a tie across the middle scores. */
		if (start < count && i + j > count)
			least_score = (count - start) * (i + j - count);
	}
	if (ties.len > 1) {
		const struct distribution distribution = distribution_of(&ties, count);

		test = (struct rank_test){ chance_of(&distribution, score),
					   chance_of(&distribution, least_score),
					   score > count * count };
		free(distribution.at_most);
	}
	VEC_FREE(ties);
	free(news);
	free(olds);
	return test;
}

double rank_test_level(const struct rank_test *tests, size_t count, double risk)
{
	size_t fewest = 1, most = MAX(count, 1);

	/* The smallest divisor at which no more tests than that can reach the level. */
	while (fewest < most) {
		const size_t divisor = (fewest + most) / 2;
		size_t able = 0;

		for (size_t i = 0; i < count; i++)
			able += tests[i].least_p <= risk / (double)divisor;
		if (able <= divisor)
			most = divisor;
		else
			fewest = divisor + 1;
	}
	return risk / (double)fewest;
}

size_t rank_test_interval_rank(size_t count, double level)
{
	tie_list ties = { 0 };
	size_t rank = 0;

	while (ties.len < 2 * count)
		*VEC_PUSH(ties) = 1;
	const struct distribution distribution = distribution_of(&ties, count);

	while (2 * rank < count * count && chance_of(&distribution, 2 * rank) <= level)
		rank++;
	free(distribution.at_most);
	VEC_FREE(ties);
	return rank;
}

struct rank_interval rank_test_interval(const long double *old, const long double *new,
					size_t count, size_t rank)
{
	const size_t pairs = count * count;
	long double *differences = alloc_array(pairs, sizeof(*differences));
	struct rank_interval interval;

	for (size_t i = 0; i < pairs; i++)
		differences[i] = new[i / count] - old[i % count];
	qsort(differences, pairs, sizeof(*differences), by_value);
	interval = (struct rank_interval){ differences[rank - 1], differences[pairs - rank] };
	free(differences);
	return interval;
}

long double rank_test_median(const long double *values, size_t count)
{
	long double *sorted = sorted_copy(values, count);
	const long double median = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;

	free(sorted);
	return median;
}
