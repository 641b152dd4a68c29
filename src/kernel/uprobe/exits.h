/*
 * Finds the instructions at which a call of a function can end. A breakpoint that is not on the
 * first byte of an instruction corrupts the program, so this reports only what control is seen to
 * reach: from the entry, through jumps and tail calls, jump tables and the landing pads of
 * exceptions. Where that leaves a doubt, it says so and reports nothing.
 */
#pragma once

#include "kernel/uprobe/code.h"

enum exit_kind {
	EXIT_RETURN,
	EXIT_AWAY,     /* a tail call that cannot be followed */
	EXIT_IMPORT,   /* a tail call to a function that the loader picks by its name */
	EXIT_TO_ENTRY, /* no exit, but a jump after which an entry's probe fires again */
	EXIT_WITHIN,   /* no exit, but an indirect jump that stays in the function */
};

/* The kernel can put a probe at each. */
struct exit {
	uint64_t address;
	enum exit_kind kind;
	uint32_t depth;     /* how far the stack pointer has yet to rise before the exit proper */
	const char *import; /* the code's */
};

struct exits {
	VEC(struct exit) found; /* by address */
	address_list callees;   /* of direct calls, in any order and with repeats */
	bool incomplete;        /* there may be more, in code that could not be decoded or probed */
	bool saves_return;      /* during any call that it makes, as in struct code_frame */
	int32_t return_slot;
};

/* instruction_prepare() must have passed. The entries are of functions that count as one. */
struct exits exits_find(const struct code *code, const address_list *entries);
void exits_free(struct exits *exits);

/* The first instruction that can take a probe in the entry's stead, or 0 if there is none. */
uint64_t exits_entry_probe(const struct code *code, uint64_t entry);
