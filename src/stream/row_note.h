/* Notes on rows of the window table: why their figures are not what one would expect. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "stream/stream.h"

/* `per_thread` is for a row that the kernel keeps. The note starts out empty. */
struct record_row_note row_note_new(enum window_kind kind, bool per_thread, const char *name);

/* Adds whole sentences. */
void row_note_add(struct record_row_note *note, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* For a region, of whose instances that many met no end. */
void row_note_add_unbalanced(struct record_row_note *note, uint64_t instances);

/* Replaces the row's earlier note. Returns false if it was dropped. */
bool row_note_put(const struct stream *stream, enum queue_priority priority,
		  struct record_row_note *note);
