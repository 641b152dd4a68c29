#include "ui/views/split/split_order.h"

#include "ui/widgets/list.h"

static int compare_ranks(const void *first, const void *second)
{
	const struct row *a = first, *b = second;

	if (a->rank != b->rank)
		return a->rank < b->rank ? -1 : 1;
	return (a->key > b->key) - (a->key < b->key);
}

bool split_order_same_group(const struct split *split, const struct split_row *a,
			    const struct split_row *b)
{
	const size_t histogram = split_histogram_key(split);

	for (size_t key = 0; key < split->info.key_count; key++)
		if (key != histogram && a->key.values[key] != b->key.values[key])
			return false;
	return a->key.subject == b->key.subject;
}

void split_order_groups(const struct split *split, struct split_query *query)
{
	const size_t count = query->lines.len;
	row_list rows = { 0 };

	if (!count || split_histogram_key(split) == SPLIT_KEYS_MAX)
		return;
	struct split_line *lines = alloc_copy(query->lines.at, count * sizeof(*lines));

	for (size_t end = 0; end < count;) {
		const struct split_row *first = lines[end].row;
		double total = 0;

		for (; end < count && split_order_same_group(split, first, lines[end].row); end++)
			total += (double)lines[end].figures.count;
		for (size_t i = rows.len; i < end; i++)
			*VEC_PUSH(rows) = (struct row){ .key = i, .rank = -total };
	}
	VEC_SORT(rows, compare_ranks);
	for (size_t i = 0; i < rows.len; i++)
		query->lines.at[i] = lines[rows.at[i].key];
	VEC_FREE(rows);
	free(lines);
}
