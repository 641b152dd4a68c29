/* The time of a run, of some threads, or of windows, split into parts and waits that add up. */
#pragma once

#include "model/model.h"

/* Waits that are alike. Its pointers are borrowed from the model. */
struct wait {
	enum time_part part; /* PART_RUNNABLE or PART_BLOCKED */
	enum cause cause;
	bool unexplained;              /* it is the rest of its part, of which only `ns` is known */
	const struct cause_site *site; /* NULL where there is none */
	enum culprit_kind culprit_kind;
	char culprit[16];                      /* untrusted */
	const struct cause_site *culprit_site; /* NULL where there is none */
	uint64_t ns, count;
	uint64_t longest_ns, longest_start_ns; /* 0 if the longest came before the baseline */
	uint64_t culprit_ns; /* in a line: how much of it had that culprit, which had the most */
	uint64_t culprit_site_ns; /* and how much of that had that site */
};

typedef VEC(struct wait) wait_list;

/*
 * Both lists are largest first and hold no zeroes. Each adds up to the runnable and the blocked
 * part, unless only the parts are known, and then both are empty.
 */
struct time_split {
	uint64_t total_ns;
	uint64_t parts[TIME_PARTS];
	wait_list rows; /* one for each stack and culprit, as in the export */
	/*
	 * As people read them: blocked time by cause and place, and runnable time by cause and
	 * culprit. A line has the site of its largest row.
	 */
	wait_list lines;
};

/* These leave out what `baseline`, an earlier copy of the model or NULL, holds. */
struct time_split time_split_of_run(const struct model *model, const struct model *baseline);
struct time_split time_split_of_group(const struct model *model, const struct model *baseline,
				      const struct time_group *group);

struct time_split time_split_of_row(const struct model *model, const struct window_row *row);
struct time_split time_split_of_instance(const struct model *model,
					 const struct slow_instance *slow);
void time_split_free(struct time_split *split);

/*
 * How much of that wall time of a row or an instance is in no part, since a call was suspended or
 * the gate was closed. Less than a tenth is taken for none.
 */
uint64_t time_split_missing_ns(const struct window_row *row, uint64_t wall_ns,
			       const struct time_split *split);

/* For qsort() and bsearch(): two waits are equal if they belong to the same line. */
int time_split_order_lines(const void *first, const void *second);
/* The line of the split that such a wait would belong to, or NULL. */
const struct wait *time_split_find_line(const struct time_split *split, const struct wait *like);
/* The line that some rows of one line would make by themselves. There must be one. */
struct wait time_split_join(const struct wait *rows, size_t count);
