/* Turns addresses of code into the frames of a stream. One belongs to its symbolizer's thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "kernel/symbol/symbolizer.h"
#include "stream/stack_table.h"

enum {
	FRAME_NAMES_CACHED = 1 << 14
};

/* Set `stream` and `symbolizer`, and leave the rest zeroed. */
struct frame_names {
	const struct stream *stream;
	struct symbolizer *symbolizer;
	struct numbered_address {
		uint64_t address, changes; /* the symbolizer's, when it was asked */
		pid_t pid;
		struct numbered_instruction instruction;
	} known[FRAME_NAMES_CACHED];
};

struct code_address {
	uint64_t context; /* PERF_CONTEXT_KERNEL or PERF_CONTEXT_USER; any other has no names */
	pid_t pid;
	uint64_t address, time_ns; /* on CLOCK_MONOTONIC, and never earlier than the last */
	bool is_return;            /* it follows a call, which is what gets named */
};

/* Appends the frames of that address, as far as the stack has room. */
void frame_names_append(struct frame_names *names, const struct code_address *code,
			struct numbered_stack *stack);

/* Appends the one frame that stands for evtop's hooks, for a sample at that kernel address. */
void frame_names_append_hooks(struct frame_names *names, uint64_t address,
			      struct numbered_stack *stack);
