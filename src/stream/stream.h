/* Puts records on the queue. Never waits; any thread may call these. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/queue.h"
#include "stream/record.h"

struct stack_table;

/* For each type of record, how many were put, and how many of those found the queue full. */
struct stream_tally {
	_Atomic uint64_t offered[RECORD_TYPES], dropped[RECORD_TYPES];
};

struct stream {
	struct queue *queue;
	_Atomic uint64_t start_ns; /* the run's time 0, on clock_now(); 0 until it has started */
	struct stack_table *stacks;
	struct stream_tally *tally; /* or NULL */
};

/* The time since the run began. */
uint64_t stream_now(const struct stream *stream);

/* `record` is `size` bytes, and `tail` is its array. Returns false if it was dropped. */
bool stream_put(const struct stream *stream, enum queue_priority priority, struct record *record,
		size_t size, const void *tail, size_t tail_size);

void stream_say(const struct stream *stream, unsigned flags, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* Adds to `lost` the records that were dropped and that no later one makes up for. */
void stream_losses(const struct stream *stream, struct losses *lost);
