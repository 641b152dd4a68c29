/*
 * An edit moves the lines below it, so sites are matched by function. A line is named only where
 * moved lines cannot be what makes it stand out.
 */
#include "compare/change_sites.h"

#include <math.h>
#include <string.h>

#define LEAST_SHARE 0.1 /* of the row's change, for a function to be named */
#define LINE_SHARE 0.8  /* of all movement among a function's lines, for a line to be named */

struct line {
	const struct quantity_info *info;
	uint32_t quantity;
};

static int by_row_and_function(const void *left, const void *right)
{
	const struct line *a = left, *b = right;

	if (a->info->parent != b->info->parent)
		return a->info->parent < b->info->parent ? -1 : 1;
	return strcmp(a->info->name, b->info->name);
}

/* The medians of those lines together. Returns false if a run has no sites to speak of. */
static bool find_medians(const struct observations *table, const struct line *lines, size_t count,
			 uint32_t runs, long double medians[RUN_SIDES])
{
	long double *sums = alloc_array(runs, sizeof(*sums));
	bool known = true;

	for (enum run_side side = 0; side < RUN_SIDES; side++) {
		for (uint32_t run = 0; run < runs; run++) {
			sums[run] = 0;
			for (size_t i = 0; i < count; i++) {
				const struct observation seen =
					observations_get(table, lines[i].quantity, side, run);

				known &= seen.known;
				sums[run] += seen.value;
			}
		}
		medians[side] = rank_test_median(sums, runs);
	}
	free(sums);
	return known;
}

/* `larger` is the side on which the function has more, and whose source the line is in. */
static const char *find_source(const struct observations *table, const struct line *lines,
			       size_t count, uint32_t runs, enum run_side larger)
{
	const char *furthest = "", *present = "";
	long double most = 0, movement = 0;
	size_t present_count = 0;

	for (size_t i = 0; i < count; i++) {
		long double medians[RUN_SIDES];

		find_medians(table, &lines[i], 1, runs, medians);
		const long double excess = medians[larger] - medians[!larger];

		movement += fabsl(excess);
		if (excess > most) {
			most = excess;
			furthest = lines[i].info->source;
		}
		if (medians[larger] > 0) {
			present_count++;
			present = lines[i].info->source;
		}
	}
	return present_count == 1 ? present : most >= LINE_SHARE * movement ? furthest : "";
}

static void offer_function(struct change *change, const struct observations *table,
			   const struct line *lines, size_t count, uint32_t runs)
{
	const enum run_side larger = change->verdict == VERDICT_UP ? SIDE_NEW : SIDE_OLD;
	const long double whole = change->sides[larger].median - change->sides[!larger].median;
	long double medians[RUN_SIDES];

	if (!find_medians(table, lines, count, runs, medians))
		return;
	const long double excess = medians[larger] - medians[!larger];

	if (excess <= fabsl(change->site_change) || excess < LEAST_SHARE * whole)
		return;
	change->site = lines->info->name;
	change->source = find_source(table, lines, count, runs, larger);
	change->site_change = medians[SIDE_NEW] - medians[SIDE_OLD];
}

void change_sites_find(struct changes *changes, const struct observations *table)
{
	struct change **moved = alloc_array(table->quantities.len + 1, sizeof(struct change *));
	VEC(struct line) lines = { 0 };

	VEC_EACH(change, changes->rows)
		if (changes_has_moved(change))
			moved[change->quantity] = change;
	for (uint32_t number = 1; number <= table->quantities.len; number++) {
		const struct quantity_info *info = &observations_at(table, number)->info;

		if (info->kind == QUANTITY_SITE && moved[info->parent])
			*VEC_PUSH(lines) = (struct line){ info, number };
	}
	VEC_SORT(lines, by_row_and_function);
	for (size_t first = 0, end = 0; first < lines.len; first = end) {
		while (end < lines.len && !by_row_and_function(&lines.at[first], &lines.at[end]))
			end++;
		offer_function(moved[lines.at[first].info->parent], table, &lines.at[first],
			       end - first, changes->runs);
	}
	VEC_FREE(lines);
	free(moved);
}
