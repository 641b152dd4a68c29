#include "model/split/splits.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "model/apply.h"

int apply_split(struct model *model, const struct record *head)
{
	const struct record_split *record = (const void *)head;
	struct split_table *table = &model->splits;
	struct split *split;

	if (head->flags & SPLIT_ENDED && record->number < table->splits.len) {
		table->splits.at[record->number].ended = true;
		table->splits.at[record->number].until_ns = head->time_ns;
		return 0;
	}
	if (record->number != table->splits.len || record->number >= SPLITS_MAX ||
	    record->info.key_count > SPLIT_KEYS_MAX)
		return -EBADMSG;
	split = VEC_PUSH(table->splits);
	*split = (struct split){ record->info, .of_syscalls = head->flags & SPLIT_OF_SYSCALLS,
				 .signed_sum = head->flags & SPLIT_SIGNED_SUM,
				 .since_ns = head->time_ns };
	TERMINATE(split->info.name);
	TERMINATE(split->info.sum);
	TERMINATE(split->info.note);
	for (size_t key = 0; key < SPLIT_KEYS_MAX; key++)
		TERMINATE(split->info.keys[key].name);
	return 0;
}

/* Returns false unless the record has that many. */
static bool find_texts(const struct record_split_row *record, size_t count, const char **texts)
{
	const char *at = record->text, *end = at + RECORD_ITEMS(record, text);

	for (size_t i = 0; i < count; i++) {
		const size_t length = strnlen(at, (size_t)(end - at));

		if (at + length == end || length >= SPLIT_VALUE_SIZE)
			return false;
		texts[i] = at;
		at += length + 1;
	}
	return true;
}

uint32_t split_number_text(struct split *split, const char *text)
{
	return intern_add(&split->texts, text, strlen(text));
}

bool split_number_subject(struct split *split, const char *name, uint32_t event, uint32_t *number)
{
	const struct split_subject subject = { split_number_text(split, name), event };

	if (intern_find(&split->subject_keys, &subject, sizeof(subject), number))
		return true;
	if (split->subjects.len == SPLIT_SUBJECTS_MAX)
		return false;
	*number = intern_add(&split->subject_keys, &subject, sizeof(subject));
	*VEC_PUSH(split->subjects) = subject;
	return true;
}

uint32_t split_number_row(struct split *split, const struct split_row *row)
{
	const uint32_t position = intern_add(&split->row_keys, &row->key, sizeof(row->key));

	if (position == split->rows.len)
		*VEC_PUSH(split->rows) = *row;
	return position;
}

int apply_split_row(struct model *model, const struct record *head)
{
	const struct record_split_row *record = (const void *)head;
	struct split *split = record->split < model->splits.splits.len
				      ? &model->splits.splits.at[record->split]
				      : NULL;
	const char *texts[1 + SPLIT_KEYS_MAX] = { "", "", "", "", "" };
	struct split_row row = { .key.is_other = head->flags & SPLIT_ROW_OTHER };

	if (!split || !find_texts(record, 1 + split->info.key_count, texts) ||
	    record->event > model->events.len || record->site > model->why.sites.len ||
	    split->numbered.len >= SPLIT_ROWS_MAX + SPLIT_SUBJECTS_MAX)
		return -EBADMSG;
	if (!split_number_subject(split, texts[0], record->event, &row.key.subject))
		return -EBADMSG;
	for (size_t key = 0; key < split->info.key_count; key++) {
		if (row.key.is_other)
			row.key.values[key] = split_number_text(split, "");
		else if (split->info.keys[key].flags & SPLIT_KEY_SITE && record->site)
			row.key.values[key] = split_number_text(
				split,
				site_place(&model->why.sites.at[record->site - 1].info).text);
		else
			row.key.values[key] = split_number_text(split, texts[1 + key]);
		row.ranks[key] = MAX(-SPLIT_RANK_MAX, MIN(record->ranks[key], SPLIT_RANK_MAX));
	}
	*VEC_PUSH(split->numbered) = split_number_row(split, &row);
	return 0;
}

static void add_figures(struct split_figures *figures, const struct split_count *more)
{
	figures->count += more->count;
	figures->sum += more->sum;
}

int apply_split_counts(struct model *model, const struct record *head)
{
	const struct record_split_counts *record = (const void *)head;
	struct split_table *table = &model->splits;
	struct split *split =
		record->split < table->splits.len ? &table->splits.at[record->split] : NULL;

	for (size_t i = 0; split && i < RECORD_ITEMS(record, counts); i++)
		if (record->counts[i].row >= split->numbered.len)
			return -EBADMSG;
	for (size_t i = 0; split && i < RECORD_ITEMS(record, counts); i++) {
		struct split_row *row = &split->rows.at[split->numbered.at[record->counts[i].row]];

		add_figures(&row->total, &record->counts[i]);
		for (enum span span = SPAN_RUN; span < SPANS; span++) {
			const uint64_t number = table->spans_ended[span] + 1;
			struct split_span *latest = &row->latest[span][number % 2];

			if (latest->number != number)
				*latest = (struct split_span){ .number = number };
			add_figures(&latest->figures, &record->counts[i]);
		}
	}
	return split ? 0 : -EBADMSG;
}

static struct split_figures figures_in(const struct split_row *row, enum span span, uint64_t number)
{
	const struct split_span *latest = &row->latest[span][number % 2];

	return latest->number == number ? latest->figures : (struct split_figures){ 0 };
}

size_t split_find_key(const struct split *split, const char *name)
{
	for (size_t key = 0; key < split->info.key_count; key++)
		if (text_equal(split->info.keys[key].name, name))
			return key;
	return SPLIT_KEYS_MAX;
}

struct split_figures split_row_figures(const struct split_table *table, const struct split_row *row,
				       enum span span)
{
	if (span != SPAN_RUN)
		return figures_in(row, span, table->spans_ended[span]);
	if (table->has_final_reading)
		return row->total;
	/* Hits are told between readings too, and must not run ahead of the counts. */
	const struct split_figures unread = figures_in(row, span, table->spans_ended[span] + 1);

	return (struct split_figures){ row->total.count - unread.count,
				       row->total.sum - unread.sum };
}

void splits_unshare(struct split_table *table)
{
	VEC_UNSHARE(table->splits);
	VEC_EACH(split, table->splits) {
		intern_unshare(&split->texts);
		intern_unshare(&split->subject_keys);
		intern_unshare(&split->row_keys);
		VEC_UNSHARE(split->subjects);
		VEC_UNSHARE(split->rows);
		VEC_UNSHARE(split->numbered);
	}
}

void splits_free(struct split_table *table)
{
	VEC_EACH(split, table->splits) {
		intern_free(&split->texts);
		intern_free(&split->subject_keys);
		intern_free(&split->row_keys);
		VEC_FREE(split->subjects);
		VEC_FREE(split->rows);
		VEC_FREE(split->numbered);
	}
	VEC_FREE(table->splits);
}
