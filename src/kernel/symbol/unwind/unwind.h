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

/* A value that the unwinder used, and where it was when the thread stopped. */
struct unwind_word {
	enum unwind_place {
		UNWIND_UNUSED,
		UNWIND_ON_STACK,
		UNWIND_IN_FRAME_POINTER,
		UNWIND_IN_LINK
	} place;
	uint32_t offset; /* on the stack, in bytes */
	uint64_t value;
};

/* A caller follows from the frame before it and these two words, and from nothing else. */
struct unwind_frame {
	uint64_t address; /* in a caller, inside the call instruction */
	struct unwind_word frame_pointer, return_address;
};

struct unwinder {
	struct symbolizer *symbolizer;
	const struct unwind_thread *thread;
	struct unwind_frame next; /* its address is 0 if there is none */
	uint64_t sp;
	struct unwind_word frame_pointer, link;
	bool unmapped; /* it has stopped at an address where no mapping is known */
};

/* Borrows both. */
struct unwinder unwind_start(struct symbolizer *symbolizer, const struct unwind_thread *thread);

/* Gives the frames, innermost first, and then false. All lie in mappings. */
bool unwind_next(struct unwinder *unwinder, struct unwind_frame *frame);
