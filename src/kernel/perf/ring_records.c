#include "kernel/perf/ring_records.h"

#include <string.h>

/* The spare word ends a string that fills the last field of all. */
void ring_records_add(struct ring_records *records, struct ring_entry entry,
		      const struct perf_event_header *record)
{
	entry.at = records->words.len;
	*VEC_PUSH(records->entries) = entry;
	VEC_RESIZE(records->words, entry.at + record->size / sizeof(uint64_t) + 1);
	memcpy(records->words.at + entry.at, record, record->size);
}

static void copy_from(struct ring_records *to, const struct ring_records *from, size_t first)
{
	for (size_t i = first; i < from->entries.len; i++)
		ring_records_add(to, from->entries.at[i],
				 ring_records_at(from, &from->entries.at[i]));
}

void ring_records_move(struct ring_records *to, struct ring_records *from)
{
	copy_from(to, from, 0);
	ring_records_forget(from, from->entries.len);
}

static int compare_entries(const void *a, const void *b)
{
	const struct ring_entry *left = a, *right = b;

	if (left->time_ns != right->time_ns)
		return left->time_ns < right->time_ns ? -1 : 1;
	return (left->at > right->at) - (left->at < right->at);
}

void ring_records_sort(struct ring_records *records)
{
	VEC_SORT(records->entries, compare_entries);
}

void ring_records_forget(struct ring_records *records, size_t count)
{
	struct ring_records kept = { 0 };

	if (count == records->entries.len)
		records->entries.len = records->words.len = 0;
	if (!count || !records->entries.len)
		return;
	copy_from(&kept, records, count);
	ring_records_free(records);
	*records = kept;
}

void ring_records_free(struct ring_records *records)
{
	VEC_FREE(records->entries);
	VEC_FREE(records->words);
}
