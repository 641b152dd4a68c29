/* The page that shows one split: a row for each value of its keys. */
#pragma once

#include "model/split/split_query.h"
#include "ui/ui.h"
#include "ui/widgets/row_order.h"

/* A zeroed one is of the first split. */
struct split_top {
	struct list list;
	size_t number;
	struct row_order order;
	char sum_title[SPLIT_NAME_SIZE + 4];
	int widths[1 + SPLIT_KEYS_MAX]; /* of the subject and the values; they never shrink */
	size_t measured;                /* how many of the split's rows those take in */
};

/* The model must have that split. `baseline` may be NULL. */
void split_top_draw(struct split_top *top, const struct model *model, const struct model *baseline,
		    struct area area);
void split_top_free(struct split_top *top);
