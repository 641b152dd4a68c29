/* Finds a thread's callers, from its registers, a copy of the top of its stack and .eh_frame. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "kernel/symbol/symbolizer.h"

struct unwind_registers {
	uint64_t ip, sp, frame_pointer;
	uint64_t link; /* the register that may hold the return address, or 0 */
};

/* A thread in user mode, at one moment. */
struct unwind_thread {
	pid_t pid;
	uint64_t time_ns;
	struct unwind_registers registers;
	const void *stack; /* copied from registers.sp upwards */
	size_t stack_size;
	/* On x86, libc's clone has no unwind table where it waits. It has pushed nothing by then.
	 */
	bool in_clone;
};

struct unwind_frame {
	uint64_t address;     /* in a caller, inside the call instruction */
	uint64_t stack_depth; /* how far into the stack the return address to it was */
};

/* Fills in at most `room` frames, innermost first, and returns how many. All lie in mappings. */
size_t unwind(struct symbolizer *symbolizer, const struct unwind_thread *thread,
	      struct unwind_frame *frames, size_t room);
