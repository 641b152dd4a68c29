/* What unwinding has to know of each kind of processor: its registers, and a few instructions. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "kernel/symbol/unwind/unwind_rule.h"

/* The machine code around an address, as far as it is known. */
struct code_view {
	const uint8_t *at;
	size_t before, after; /* how many bytes may be read */
};

struct unwind_machine {
	uint16_t elf_machine;
	uint8_t word_size;
	uint8_t call_pushes; /* bytes; 0 if a call leaves the return address in `link` */
	uint8_t ip, sp, frame_pointer, link;
	uint64_t preserved;    /* a bit for each register that a function leaves as it found it */
	uint64_t address_mask; /* takes the signature off a return address */
	/* Where the kernel saves registers for a signal handler, from the stack pointer. */
	uint32_t signal_offset;
	const uint8_t *signal_order; /* a register for each word */
	uint8_t signal_words;
	const char *signal_return; /* the code that a handler returns to */
	uint8_t signal_return_size;

	/* Sets `distance` for a direct call. */
	enum call_kind (*call_before)(struct code_view code, int32_t *distance);
	/* How many bytes the function has pushed, if this very instruction shows it. Else -1. */
	int (*pushed_at)(struct code_view code);
};

/* NULL if code for that EM_ cannot be unwound. */
const struct unwind_machine *unwind_machine_find(unsigned elf_machine);

/* That of the processes which run here with words of that size, or NULL. */
const struct unwind_machine *unwind_machine_here(size_t word_size);

/* The rule of a function that has pushed so many bytes, and has saved nothing. */
struct unwind_rule unwind_machine_bare_rule(const struct unwind_machine *machine, int32_t pushed);
