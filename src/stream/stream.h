/* Puts records on the queue. Never waits; any thread may call these. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/queue.h"
#include "stream/record.h"

struct stack_table;

struct stream {
	struct queue *queue;
	_Atomic uint64_t start_ns; /* the run's time 0, on clock_now(); 0 until it has started */
	struct stack_table *stacks;
};

/* The time since the run began. */
uint64_t stream_now(const struct stream *stream);

/* `record` is `size` bytes, and `tail` is its array. Returns false if it was dropped. */
bool stream_put(const struct stream *stream, enum queue_priority priority, struct record *record,
		size_t size, const void *tail, size_t tail_size);

void stream_say(const struct stream *stream, unsigned flags, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
