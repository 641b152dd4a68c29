/* Records that have been copied out of perf's rings, and wait to be taken in order of time. */
#pragma once

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>

#include "base/alloc.h"

struct ring_entry {
	uint64_t time_ns; /* CLOCK_MONOTONIC; never before that of the last entry from its ring */
	uint64_t dropped; /* if not 0, it is no record but a gap of so many */
	size_t at;        /* in `words`, which also gives the order within a ring */
	size_t ring;
};

/* A zeroed one is empty. */
struct ring_records {
	VEC(struct ring_entry) entries;
	VEC(uint64_t) words;
};

/* Copies the record, and sets the entry's `at`. */
void ring_records_add(struct ring_records *records, struct ring_entry entry,
		      const struct perf_event_header *record);

/* Moves all of `from` to the end of `to`. */
void ring_records_move(struct ring_records *to, struct ring_records *from);

void ring_records_sort(struct ring_records *records);

/* Forgets the first `count` entries, after a sort. */
void ring_records_forget(struct ring_records *records, size_t count);
void ring_records_free(struct ring_records *records);

static inline const struct perf_event_header *ring_records_at(const struct ring_records *records,
							      const struct ring_entry *entry)
{
	return (const void *)(records->words.at + entry->at);
}
