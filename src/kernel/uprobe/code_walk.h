/*
 * Follows control through a function, and keeps which bytes are instructions. A step is certain if
 * the instruction before it leads there. It is presumed if it rests on a call's coming back or on a
 * table, and a presumption that leads to nonsense is withdrawn with all that came of it.
 */
#pragma once

#include "kernel/uprobe/instruction.h"

/* What is known of one byte. */
enum code_mark {
	MARK_START = 1,      /* of an instruction */
	MARK_INSIDE = 2,     /* a later byte of one */
	MARK_TARGET = 4,     /* something jumps here */
	MARK_DATA = 8,       /* something reads it */
	MARK_NAMED = 16,     /* something takes its address */
	MARK_BOUNDARY = 32,  /* decoding straight on from the part's start comes here */
	MARK_EXCLUSIVE = 64, /* the instruction is between an exclusive load and its store */
};

/* A function, its cold part, or a function that it jumps to. */
struct code_part {
	struct code_range range;
	bool bounded; /* if not, its end is only where the next known thing starts */
	bool swept;   /* MARK_BOUNDARY has been set */
	bool has_indirect_jump, has_pointer_table;
	address_list references; /* what its instructions name, until tried as jump tables */
	uint8_t *marks;
};

/* An instruction that returns, calls, or jumps in a way that matters to the function's exits. */
struct code_transfer {
	struct instruction instruction; /* a jump through a register has that register's source */
	const struct code_pointer *pointer; /* the constant one that it jumps through, or NULL */
	bool unfollowed;                    /* its target was left alone */
	bool after_release;                 /* stack was given back just before it */
};

struct code_step {
	uint64_t address;
	uint64_t presumption; /* the address that was last presumed on the way here, or 0 */
	bool after_call;
};

struct code_walk {
	const struct code *code;
	VEC(struct code_part *) parts;
	VEC(struct code_transfer) transfers;
	bool incomplete; /* a path could not be followed to its end */

	VEC(struct code_step) certain, presumed; /* yet to take */
	VEC(struct instruction) self_references; /* instructions that name a byte of a part */
	address_list withdrawn;
	bool presumes, must_restart;
};

void code_walk_run(struct code_walk *walk, const struct code *code, const address_list *entries);
void code_walk_free(struct code_walk *walk);

/* NULL if the walk did not come to the function that holds the address. */
struct code_part *code_walk_part(const struct code_walk *walk, uint64_t address);
/* Of enum code_mark. */
uint8_t code_walk_marks(const struct code_walk *walk, uint64_t address);
/* Whether the part holds more than padding and known data that the walk did not reach. */
bool code_walk_has_gap(const struct code_walk *walk, const struct code_part *part);
