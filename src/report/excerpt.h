/*
 * The counts and windows of the part of a run that is in selection. It shows no figure that is true
 * only of the whole run, but the reason why there is none. A zeroed one is empty.
 */
#pragma once

#include "output/text_table.h"
#include "report/pass.h"

struct excerpt {
	struct model part; /* only the windows and the samples */
	/* Only the counts and the splits, as of the first and the last reading in the range. */
	struct model first, last;
	size_t events; /* how many there were at the last */
	bool has_first;
};

void excerpt_take(struct excerpt *excerpt, const struct report *report,
		  const struct record *record);
void excerpt_write(const struct excerpt *excerpt, const struct report *report,
		   struct text_table *table);
void excerpt_free(struct excerpt *excerpt);
