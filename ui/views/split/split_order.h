/* Puts the lines of a split in order. */
#pragma once

#include "model/split/split_query.h"

/* With a histogram, brings the other keys' largest values to the top, each with all its ranges. */
void split_order_groups(const struct split *split, struct split_query *query);

/* Whether two rows differ in nothing but their range. */
bool split_order_same_group(const struct split *split, const struct split_row *a,
			    const struct split_row *b);
