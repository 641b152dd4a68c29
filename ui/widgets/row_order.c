#include "ui/widgets/row_order.h"

static int compare_places(const void *first, const void *second)
{
	const struct row *a = first, *b = second;

	return (a->rank > b->rank) - (a->rank < b->rank);
}

bool row_order_hold(const struct row_order *order, const struct list *list, row_list *rows)
{
	bool moved = false;

	if (!list->cursor || order->sort != list->sort || order->inverted != list->inverted ||
	    list->columns[list->sort].order != ORDER_RANK)
		return false;
	for (size_t i = 0; i < rows->len; i++) {
		struct row *row = &rows->at[i];
		uint32_t place;

		row->rank = intern_find(&order->keys, &row->key, sizeof(row->key), &place)
				    ? place
				    : (double)(order->keys.ends.len + i);
		moved |= i && row->rank < row[-1].rank;
	}
	if (moved)
		VEC_SORT(*rows, compare_places);
	return moved;
}

void row_order_note(struct row_order *order, const struct list *list)
{
	row_order_forget(order);
	VEC_EACH(row, list->rows)
		intern_add(&order->keys, &row->key, sizeof(row->key));
	order->sort = list->sort;
	order->inverted = list->inverted;
}

void row_order_forget(struct row_order *order)
{
	intern_free(&order->keys);
	*order = (struct row_order){ 0 };
}
