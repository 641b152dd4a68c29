/* Puts the lines of a split in order, and holds that order while the user is among them. */
#pragma once

#include "model/split/split_query.h"
#include "ui/widgets/list.h"

/* A zeroed one holds nothing. Free with VEC_FREE(places). */
struct split_order {
	VEC(uint32_t) places; /* at the last draw, plus one, by the position of the split's row */
	size_t sort;
	bool inverted;
};

/* With a histogram, brings the other keys' largest values to the top, each with all its ranges. */
void split_order_groups(const struct split *split, struct split_query *query);

/* Whether two rows differ in nothing but their range. */
bool split_order_same_group(const struct split *split, const struct split_row *a,
			    const struct split_row *b);

/*
 * Takes sorted rows whose keys are positions in the split. Unless the cursor is at the top, it puts
 * them back as they last stood, with new ones at the end. Returns whether that moved any.
 */
bool split_order_hold(struct split_order *order, struct list *list, size_t split_rows);
