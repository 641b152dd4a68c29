/* Holds the order of a table's rows while the user is among them, so that they can be aimed at. */
#pragma once

#include "base/intern.h"
#include "ui/widgets/list.h"

/* A zeroed one holds nothing. */
struct row_order {
	struct intern keys; /* of the rows of the last draw, in their order */
	size_t sort;
	bool inverted;
};

/*
 * Takes sorted rows, or one level of them. Unless the cursor is at the top, it puts them back as
 * they last stood, with new ones at the end, and spoils their ranks. Returns whether any moved.
 */
bool row_order_hold(const struct row_order *order, const struct list *list, row_list *rows);

/* Call once the list is filled. */
void row_order_note(struct row_order *order, const struct list *list);

/* The next draw sorts afresh. This also frees it. */
void row_order_forget(struct row_order *order);
