/* Sets a slow instance beside a typical one of its row, so that the difference is the diagnosis. */
#pragma once

#include "model/time/wait_branches.h"

/*
 * A typical figure is the median where that is known: of a part, or of a wait that most instances
 * cannot have had. Of any other wait, it is the mean of the instances that are not the slowest,
 * but no more than the median of its part.
 */
struct slow_item {
	enum time_part part;
	const struct wait *line; /* in the comparison's split; NULL for a whole part */
	uint64_t ns;
	bool has_typical;
	uint64_t typical_ns;
	uint64_t typical_step; /* as in struct percentile */
	branch_list branches;  /* of a large line, by the callers that tell the row's waits apart */
};

#define SLOW_UNSPLIT_WORDS "suspended, or with the gate closed"

struct slow_comparison {
	struct time_split split;
	VEC(struct slow_item) items; /* largest first; they add up to the split's total */
	/* What took most of its time beyond a typical instance's. `ns` is 0 if no one thing did. */
	struct slow_item extra;
	/* Most of its extra time is in no part: it was suspended, or the gate was closed. */
	bool is_unsplit;
	bool is_typical; /* it is no slower than the median */
};

/* It has no items if the instance's time is not split. */
struct slow_comparison slowest_compare(const struct model *model, const struct window_row *row,
				       const struct slow_instance *slow);
void slowest_free(struct slow_comparison *comparison);

struct slow_sentence {
	char text[3 * sizeof(struct site_text)]; /* untrusted */
};

/* What the slowest have in common, beyond a typical instance. Empty if their time is not split. */
struct slow_sentence slowest_in_common(const struct model *model, const struct window_row *row);
