/* How the caller of one instruction is found. Registers have the numbers that DWARF gives them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	UNWIND_REGISTERS = 33, /* on any machine */
	UNWIND_SAVED_MAX = 12
};

/* Where the caller's value of a register is. */
struct saved_register {
	uint8_t number;
	enum __attribute__((packed)) {
		SAVED_UNKNOWN,
		SAVED_IN_REGISTER, /* `from` */
		SAVED_ON_STACK,    /* at `offset` from the frame's base */
		SAVED_BY_REGISTER, /* at `offset` from where `from` points */
	} where;
	uint8_t from;
	int32_t offset;
};

/* What the code before a return address is. */
enum call_kind {
	CALL_UNSEEN, /* the code cannot be read, as with a JIT's */
	CALL_NONE,
	CALL_FEIGNED, /* none, but Go makes it seem that a preempted instruction has called */
	CALL_INDIRECT,
	CALL_DIRECT,
};

struct unwind_rule {
	enum __attribute__((packed)) {
		RULE_NONE, /* no table tells, so only a frame pointer can */
		RULE_FRAME,
		RULE_OUTERMOST,
		RULE_SIGNAL, /* a handler returns here, and the kernel has saved every register */
		RULE_UNUSABLE,
	} kind;
	/* The frame pointer points to the caller's, which has the return address after it. */
	bool keeps_record;
	/* The frame pointer is sure to be still that of the caller, which keeps a record. */
	bool leaves_record;
	bool changes_stack;

	/*
	 * For RULE_FRAME. The frame's base, which DWARF calls the CFA, is the caller's stack
	 * pointer. It is a register plus `base_offset`, or else the word at that place plus
	 * `stored_offset`.
	 */
	uint8_t base_register;
	bool base_is_stored;
	int32_t base_offset, stored_offset;
	struct saved_register return_address;
	uint8_t saved_count;
	struct saved_register saved[UNWIND_SAVED_MAX]; /* the other registers are unchanged */

	/* For a return address. */
	enum call_kind call;
	bool callee_is_described; /* by a table, and is no stub that leads elsewhere */
	int32_t callee_distance;  /* of a direct call's target, from the return address */
};
