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

/* The same for a function that was inlined into the next frame. */
uint32_t stack_table_inlined_frame(const struct stream *stream, const char *function,
				   const char *path, const char *source);

/*
 * Returns a new frame in generated code, whose name stack_table_name_late() will give, or 0 if the
 * run has had too many.
 */
uint32_t stack_table_awaited_frame(const struct stream *stream);
void stack_table_name_late(const struct stream *stream, uint32_t frame, const char *function,
			   uint32_t offset);

/* As in struct record_instruction. It has no padding, since it serves as a key. */
struct numbered_instruction {
	uint64_t address;
	uint32_t offset;
	uint32_t frame;
};

/* Innermost first. Only a sample's keeps its addresses and offsets. */
struct numbered_stack {
	struct numbered_instruction at[STACK_DEPTH_MAX];
	uint32_t depth;
};

/* Does nothing if the stack is full. */
void numbered_stack_push(struct numbered_stack *stack, struct numbered_instruction instruction);

/*
 * Sets *field, which is part of the record, to the stack's number, and puts the record on the
 * stream while that number holds. Returns false if it was dropped.
 */
bool stack_table_put(const struct stream *stream, enum queue_priority priority,
		     struct record *record, size_t size, uint32_t *field,
		     const struct numbered_stack *stack);
