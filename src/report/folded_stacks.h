/* Sums up samples by stack, and writes stacks as flame graph tools read them. */
#pragma once

#include "report/pass.h"

enum {
	FOLDED_STACK_BYTES_MAX = 16 << 20
};

struct folded_stack {
	char owner[16];                   /* a thread's name, or any other key of that size */
	uint32_t frames[STACK_DEPTH_MAX]; /* a key holds only those that are used */
};

/* A zeroed one is empty. */
struct folded_stacks {
	struct intern keys;
	VEC(uint64_t) periods; /* by the number of the key */
};

/* Returns false if the stack is new and the table is full. */
bool folded_stacks_add(struct folded_stacks *stacks, const char owner[16],
		       struct frame_numbers frames, uint64_t period);
/* Fills in `stack`, and returns its frames. */
struct frame_numbers folded_stacks_get(const struct folded_stacks *stacks, uint32_t number,
				       struct folded_stack *stack);
/* Joins the stacks that have come to read the same, since their generated code was named late. */
void folded_stacks_join_alike(struct folded_stacks *stacks, const struct frame_table *table);
void folded_stacks_free(struct folded_stacks *stacks);

/* A line is a root, any frames, and its end. */
void folded_put_root(buffer *to, const char *name);
void folded_put_frames(buffer *to, const struct model *model, struct frame_numbers frames);
void folded_end_line(struct report *report, uint64_t weight);
