/*
 * Finds a thread's callers, from its registers, a copy of the top of its stack and the unwind
 * tables of its files. Code that no table describes is passed by its frame pointer. Where the
 * evidence is doubtful it stops, since a wrong caller is worse than none.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "kernel/symbol/symbolizer.h"
#include "kernel/symbol/unwind/rule_cache.h"
#include "kernel/symbol/unwind/unwind_machine.h"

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

	/* The rest may be left zeroed. */
	bool is_32_bit, in_kernel;
	const uint64_t *all_registers; /* UNWIND_REGISTERS of them, by DWARF's numbers */
	/*
	 * The return addresses that the kernel found by frame pointers. They lead on where the copy
	 * ends, and if `stack` is NULL, nothing else is followed.
	 */
	const uint64_t *chain;
	size_t chain_length;
	struct rule_cache *cache;
};

/* A value that the unwinder used, and where it was when the thread stopped. */
struct unwind_word {
	enum unwind_place {
		UNWIND_UNUSED,
		UNWIND_ON_STACK,
		UNWIND_IN_FRAME_POINTER,
		UNWIND_IN_LINK,
		UNWIND_ELSEWHERE, /* in `all_registers` or `chain` */
	} place;
	uint32_t offset; /* on the stack, in bytes */
	uint64_t value;
};

/* The address of a caller that `chain` passes over. */
#define UNWIND_SKIPPED UINT64_MAX

/* A caller follows from the frame before it and these two words. */
struct unwind_frame {
	uint64_t address; /* in a caller, inside the call instruction */
	struct unwind_word frame_pointer, return_address;
};

enum unwind_end {
	UNWIND_GOES_ON,
	UNWIND_WHOLE,
	UNWIND_PAST_COPY,
	UNWIND_OTHER_STACK,
	UNWIND_NO_RULE,
	UNWIND_NO_RECORD, /* the kernel's chain came to code without a frame pointer */
	UNWIND_UNMAPPED,
};

struct unwinder {
	struct symbolizer *symbolizer;
	const struct unwind_thread *thread;
	const struct unwind_machine *machine;
	struct unwind_frame next; /* its address is 0 if there is none */
	struct unwind_rule rule;  /* of `next`, and so are the four below */
	bool interrupted;         /* it is not at a call */
	uint64_t known;           /* a bit for each register */
	struct unwind_word registers[UNWIND_REGISTERS];
	size_t in_chain; /* plus one: the place of its caller in `chain`, once the copy has run out
			  */
	enum unwind_end chain_end; /* what it means if `chain` leads no further */
	enum unwind_end end;
	bool unmapped; /* it has stopped at an address where no mapping is known */
};

/* Borrows both. */
struct unwinder unwind_start(struct symbolizer *symbolizer, const struct unwind_thread *thread);

/* Gives the frames, innermost first, and then false, after which `end` is set. All lie in mappings,
 * except UNWIND_SKIPPED. */
bool unwind_next(struct unwinder *unwinder, struct unwind_frame *frame);
