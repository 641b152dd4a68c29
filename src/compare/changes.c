#include "compare/changes.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "compare/change_sites.h"

/* One side of one quantity. */
struct series {
	long double *values; /* by run */
	uint32_t unknown;    /* how many runs have no number */
	const char *reason;  /* of one of those, or NULL if they did not measure it */
	const char *covers, *also_covers;
};

const char *changes_verdict_name(enum verdict verdict)
{
	static const char *const names[] = { [VERDICT_UP] = "up",
					     [VERDICT_DOWN] = "down",
					     [VERDICT_UNCLEAR] = "unclear",
					     [VERDICT_SAME] = "same" };

	return names[verdict];
}

bool changes_has_moved(const struct change *change)
{
	return change->verdict == VERDICT_UP || change->verdict == VERDICT_DOWN;
}

enum run_side changes_only_side(const struct change *change)
{
	if (change->sides[SIDE_OLD].absent == change->sides[SIDE_NEW].absent)
		return RUN_SIDES;
	return change->sides[SIDE_OLD].absent ? SIDE_NEW : SIDE_OLD;
}

static struct series gather(const struct observations *table, struct change *change,
			    enum run_side side, uint32_t runs)
{
	struct series series = { .values = alloc_array(runs, sizeof(*series.values)) };
	struct change_side *summary = &change->sides[side];

	for (uint32_t run = 0; run < runs; run++) {
		const struct observation seen =
			observations_get(table, change->quantity, side, run);

		series.values[run] = seen.value;
		summary->estimate |= seen.estimate;
		summary->slack = fmax(summary->slack, seen.slack);
		if (!seen.known) {
			series.unknown++;
			series.reason = series.reason ? series.reason : seen.text;
		} else if (seen.text && series.covers && !text_equal(seen.text, series.covers)) {
			series.also_covers = seen.text;
		} else if (seen.text) {
			series.covers = seen.text;
		}
	}
	summary->known = !series.unknown;
	summary->absent = !observations_count(observations_at(table, change->quantity), side, runs);
	summary->median = summary->known ? rank_test_median(series.values, runs) : 0;
	return series;
}

static char *find_obstacle(const struct changes *changes, const struct series series[RUN_SIDES])
{
	const struct series *old = &series[SIDE_OLD], *new = &series[SIDE_NEW];

	if (old->unknown == changes->runs && new->unknown == changes->runs &&
	    old->reason &&new->reason &&text_equal(old->reason, new->reason))
		return alloc_string(old->reason);
	for (enum run_side side = 0; side < RUN_SIDES; side++) {
		const char *reason = series[side].reason ? series[side].reason : "not measured";

		if (series[side].unknown == changes->runs)
			return alloc_printf("in %s, %s", changes->labels[side], reason);
		if (series[side].unknown)
			return alloc_printf("in %" PRIu32 " of %s's runs, %s", series[side].unknown,
					    changes->labels[side], reason);
		if (series[side].also_covers)
			return alloc_printf("the runs of %s cover both %s and %s",
					    changes->labels[side], series[side].covers,
					    series[side].also_covers);
	}
	if (old->covers && new->covers && !text_equal(old->covers, new->covers))
		return alloc_printf("%s covers %s, and %s covers %s", changes->labels[SIDE_OLD],
				    old->covers, changes->labels[SIDE_NEW], new->covers);
	return NULL;
}

static long double difference_of(const struct change *change)
{
	return change->sides[SIDE_NEW].median - change->sides[SIDE_OLD].median;
}

static void judge_single(struct change *change)
{
	const long double difference = difference_of(change);

	if (difference == 0)
		change->verdict = VERDICT_SAME;
	else if (fabsl(difference) > change->sides[SIDE_OLD].slack + change->sides[SIDE_NEW].slack)
		change->verdict = difference > 0 ? VERDICT_UP : VERDICT_DOWN;
}

static void judge_repeated(struct change *change, const struct series series[RUN_SIDES],
			   uint32_t runs, struct rank_test test, double level, size_t rank)
{
	const long double difference = difference_of(change);
	const long double tolerance = CHANGES_TOLERANCE * fabsl(change->sides[SIDE_OLD].median);
	struct rank_interval *interval = &change->interval;

	change->tested = true;
	change->p = test.p;
	if (!rank) {
		/* Equal ranks would say little, but equal values are a fact. */
		bool constant = difference == 0;

		for (uint32_t run = 0; run < runs; run++)
			constant &= series[SIDE_OLD].values[run] == series[SIDE_NEW].values[0] &&
				    series[SIDE_NEW].values[run] == series[SIDE_NEW].values[0];
		change->verdict = constant ? VERDICT_SAME : VERDICT_UNCLEAR;
		return;
	}
	change->has_interval = true;
	*interval =
		rank_test_interval(series[SIDE_OLD].values, series[SIDE_NEW].values, runs, rank);
	/* The medians are what is shown, and their difference is not quite the test's estimate. */
	interval->low = fminl(interval->low, difference);
	interval->high = fmaxl(interval->high, difference);
	if (test.p <= level)
		change->verdict = test.rose ? VERDICT_UP : VERDICT_DOWN;
	else if (-interval->low <= tolerance && interval->high <= tolerance)
		change->verdict = VERDICT_SAME;
}

/* The percentiles of a single instance are its wall time again. */
static bool is_compared(const struct observations *table, const struct quantity *quantity,
			uint32_t runs)
{
	if (quantity->info.kind > QUANTITY_SPLIT || !(observations_count(quantity, SIDE_OLD, runs) +
						      observations_count(quantity, SIDE_NEW, runs)))
		return false;
	for (uint32_t i = 0; quantity->info.percentile && i < RUN_SIDES * runs; i++)
		if (observations_get(table, quantity->info.instances, i / runs, i % runs).value > 1)
			return true;
	return !quantity->info.percentile;
}

static bool is_one_sided(const struct observations *table, uint32_t number, uint32_t runs)
{
	const struct quantity *quantity = number ? observations_at(table, number) : NULL;

	return quantity && !observations_count(quantity, SIDE_OLD, runs) !=
				   !observations_count(quantity, SIDE_NEW, runs);
}

static void judge_rows(struct changes *changes, const struct observations *table)
{
	const size_t rows = changes->rows.len;
	struct series(*series)[RUN_SIDES] = alloc_array(rows, sizeof(*series));
	struct rank_test *tests = alloc_array(rows, sizeof(*tests));

	for (size_t i = 0; i < rows; i++) {
		struct change *change = &changes->rows.at[i];

		for (enum run_side side = 0; side < RUN_SIDES; side++)
			series[i][side] = gather(table, change, side, changes->runs);
		change->window_one_sided =
			is_one_sided(table, change->of->instances, changes->runs);
		change->obstacle = find_obstacle(changes, series[i]);
		tests[i] = change->obstacle || !changes->repeated
				   ? (struct rank_test){ .p = 1, .least_p = 1 }
				   : rank_test(series[i][SIDE_OLD].values,
					       series[i][SIDE_NEW].values, changes->runs);
	}
	const double level = rank_test_level(tests, rows, CHANGES_RISK);
	const size_t rank = rank_test_interval_rank(changes->runs, level);

	for (size_t i = 0; i < rows; i++) {
		struct change *change = &changes->rows.at[i];

		if (!change->obstacle && changes->repeated)
			judge_repeated(change, series[i], changes->runs, tests[i], level, rank);
		else if (!change->obstacle)
			judge_single(change);
		free(series[i][SIDE_OLD].values);
		free(series[i][SIDE_NEW].values);
	}
	if (changes->repeated && !rank)
		*VEC_PUSH(changes->warnings) = alloc_printf(
			"So few runs cannot tell a change from noise. Use -r 10, or more.");
	free(tests);
	free(series);
}

static void measure_sizes(struct changes *changes)
{
	VEC(long double) largest = { 0 };
	struct intern measures = { 0 };

	for (int pass = 0; pass < 2; pass++)
		VEC_EACH(change, changes->rows) {
			const uint32_t at = intern_add(&measures, change->of->measure,
						       strlen(change->of->measure));

			VEC_RESIZE(largest, measures.ends.len);
			for (enum run_side side = 0; side < RUN_SIDES; side++)
				largest.at[at] =
					fmaxl(largest.at[at], fabsl(change->sides[side].median));
			if (largest.at[at] > 0)
				change->size =
					(double)(fabsl(difference_of(change)) / largest.at[at]);
		}
	intern_free(&measures);
	VEC_FREE(largest);
}

static int rank_of(const struct change *change)
{
	if (changes_has_moved(change))
		return 0;
	if (change->obstacle)
		return changes_only_side(change) < RUN_SIDES ? 1 : 4;
	return change->verdict == VERDICT_UNCLEAR ? 2 : 3;
}

static int largest_first(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	if (rank_of(a) != rank_of(b))
		return rank_of(a) - rank_of(b);
	if (a->size != b->size && rank_of(a) < 3)
		return a->size > b->size ? -1 : 1;
	return a->quantity < b->quantity ? -1 : 1;
}

static void add_remarks(struct changes *changes, const struct quantity *remark)
{
	for (enum run_side side = 0; side < RUN_SIDES; side++) {
		const uint32_t count = observations_count(remark, side, changes->runs);
		char runs[64] = "";

		if (changes->repeated)
			TEXT_FORMAT(runs, "%" PRIu32 " of the runs of ", count);
		if (!count)
			continue;
		const char *text = remark->seen[side].at[0].observation.text;

		*VEC_PUSH(changes->warnings) =
			alloc_printf("In %s%s: %s%s", runs, changes->labels[side], text,
				     *text && text[strlen(text) - 1] == '.' ? "" : ".");
	}
}

void changes_judge(struct changes *changes, const struct observations *table)
{
	changes->runs = MIN(table->runs[SIDE_OLD], table->runs[SIDE_NEW]);
	changes->narrowed = table->narrowed;
	for (uint32_t number = 1; number <= table->quantities.len; number++) {
		const struct quantity *quantity = observations_at(table, number);

		if (is_compared(table, quantity, changes->runs))
			*VEC_PUSH(changes->rows) = (struct change){ .of = &quantity->info,
								    .quantity = number,
								    .verdict = VERDICT_UNCLEAR };
	}
	judge_rows(changes, table);
	VEC_EACH(quantity, table->quantities)
		if (quantity->info.kind == QUANTITY_REMARK)
			add_remarks(changes, quantity);
	change_sites_find(changes, table);
	measure_sizes(changes);
	VEC_SORT(changes->rows, largest_first);
}

void changes_free(struct changes *changes)
{
	VEC_EACH(change, changes->rows)
		free(change->obstacle);
	VEC_FREE(changes->rows);
	name_list_free(&changes->warnings);
}
