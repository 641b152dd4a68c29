/*
 * Numbers the frames and stacks of a stream, for samples and causes alike, and puts each new one on
 * it. Any thread may call these.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "stream/stream.h"

/* `text_limit` is in bytes, for the texts of all frames together. */
struct stack_table *stack_table_new(size_t text_limit);
void stack_table_free(struct stack_table *table);

/* Returns its number. Long texts are cut, and past a limit all new frames share one name. */
uint32_t stack_table_frame(const struct stream *stream, const char *function, const char *path,
			   const char *source, bool in_kernel);

/* The numbers of frames, innermost first. */
struct numbered_stack {
	uint32_t frames[STACK_DEPTH_MAX];
	uint32_t depth;
};

/*
 * Sets *field, which is part of the record, to the stack's number, and puts the record on the
 * stream while that number holds. Returns false if it was dropped.
 */
bool stack_table_put(const struct stream *stream, enum queue_priority priority,
		     struct record *record, size_t size, uint32_t *field,
		     const struct numbered_stack *stack);
