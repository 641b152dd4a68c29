/* Adds up the rows of --by, which are matched by the text of their keys. */
#include <string.h>

#include "base/text.h"
#include "model/sum/sum_parts.h"

/* Past the limit, only the rows that are there already take more. */
static bool has_room(const struct split *to, const struct split *from, const struct split_row *row,
		     struct split_row_key key)
{
	uint32_t position;

	if (to->rows.len < SPLIT_ROWS_MAX)
		return true;
	for (size_t i = 0; i < to->info.key_count; i++) {
		const char *text = split_text(from, row->key.values[i]);

		if (!intern_find(&to->texts, text, strlen(text), &key.values[i]))
			return false;
	}
	return intern_find(&to->row_keys, &key, sizeof(key), &position);
}

static void add_row(struct split *to, const struct split *from, const struct split_row *row)
{
	const struct split_subject *subject = &from->subjects.at[row->key.subject];
	struct split_row like = { 0 };

	/* Every run has the same events, and there are fewer syscalls than a split may have. */
	if (!split_number_subject(to, split_text(from, subject->name), subject->event,
				  &like.key.subject))
		return;
	like.key.is_other = row->key.is_other || !has_room(to, from, row, like.key);
	for (size_t i = 0; i < to->info.key_count; i++) {
		like.key.values[i] = split_number_text(
			to, like.key.is_other ? "" : split_text(from, row->key.values[i]));
		like.ranks[i] = row->ranks[i];
	}
	const uint32_t position = split_number_row(to, &like);

	to->rows.at[position].total.count += row->total.count;
	to->rows.at[position].total.sum += row->total.sum;
}

void sum_splits(const struct addition *addition)
{
	const struct split_table *from = &addition->run->splits;
	struct split_table *to = &addition->sum->model.splits;

	to->has_final_reading = true;
	for (size_t i = 0; i < from->splits.len; i++) {
		const struct split *split = &from->splits.at[i];

		if (i == to->splits.len)
			*VEC_PUSH(to->splits) = (struct split){ .info = split->info,
								.of_syscalls = split->of_syscalls,
								.signed_sum = split->signed_sum };
		if (*split->info.note)
			TEXT_COPY(to->splits.at[i].info.note, split->info.note);
		VEC_EACH(row, split->rows)
			add_row(&to->splits.at[i], split, row);
	}
}
