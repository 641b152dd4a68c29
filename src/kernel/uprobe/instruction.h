/* One machine instruction: where control goes after it, and whether a uprobe may sit on it. */
#pragma once

#include "base/error.h"
#include "kernel/uprobe/code.h"

enum instruction_flow {
	FLOW_NEXT,
	FLOW_CALL, /* or a syscall. It need not come back */
	FLOW_JUMP,
	FLOW_BRANCH, /* a conditional jump */
	FLOW_INDIRECT_JUMP,
	FLOW_RETURN,
	FLOW_TRAP,
};

/* Where a register's value, or an indirect jump's target, comes from. */
enum instruction_source {
	SOURCE_OF_OTHER,
	SOURCE_OF_REGISTER, /* of a jump only */
	SOURCE_OF_ARRAY,    /* a load with an index */
	SOURCE_OF_SUM,      /* of two registers: a base, and an offset from a jump table */
};

enum {
	INSTRUCTION_REGISTERS = 32
};

struct instruction {
	uint64_t address;
	uint8_t length;
	enum instruction_flow flow;
	uint64_t target;    /* of a direct jump or call, or 0 */
	uint64_t reference; /* an address that it names, or 0 */
	uint16_t read_size; /* how much it reads there, if that is known to be data */
	/* The register that it writes or jumps through, plus one; or 0. */
	uint8_t register_number;
	enum instruction_source source;
	bool padding;
	bool probeable; /* every kernel runs it rightly with a breakpoint in its place */
	bool skippable; /* a probe that is meant for it can go on the next one instead */
	/* These are arm64's. */
	uint32_t released; /* bytes of stack that it gives back */
	bool writes_stack_pointer;
	bool loads_exclusive, stores_exclusive; /* a trap between the two makes the store fail */
};

/* Loads the decoder, if the machine needs one. Call it before the others. */
int instruction_prepare(enum code_machine machine, struct error *error);

/* False if the bytes are no instruction that a program could run, or none that is known. */
bool instruction_decode(const struct code *code, uint64_t address, struct instruction *instruction);

/* If a PLT stub starts at the address, the pointer that it jumps through. Otherwise 0. */
uint64_t instruction_stub_pointer(const struct code *code, uint64_t address);
