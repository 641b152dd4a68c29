/* Every instruction is one word, so only those that matter have to be told apart. */
#include "kernel/uprobe/instruction_arm64.h"

#define NOP 0xd503201fU
#define PACIASP 0xd503233fU
#define PACIBSP 0xd503237fU
#define BTI_C 0xd503245fU

enum {
	STACK_POINTER = 31
};

static bool matches(uint32_t word, uint32_t mask, uint32_t pattern)
{
	return (word & mask) == pattern;
}

static uint32_t field(uint32_t word, unsigned low, unsigned width)
{
	return word >> low & ((1U << width) - 1);
}

static uint64_t extend_sign(uint32_t value, unsigned width)
{
	const uint64_t sign = UINT64_C(1) << (width - 1);

	return (value ^ sign) - sign;
}

static uint64_t relative(const struct instruction *instruction, uint32_t word, unsigned low,
			 unsigned width)
{
	return instruction->address + 4 * extend_sign(field(word, low, width), width);
}

/* br, blr and ret. The kernel simulates these, but not their forms that authenticate a pointer. */
static bool decode_register_branch(uint32_t word, struct instruction *instruction)
{
	static const enum instruction_flow flows[] = { FLOW_INDIRECT_JUMP, FLOW_CALL, FLOW_RETURN };
	const uint32_t kind = field(word, 21, 3);

	if (kind >= ARRAY_LEN(flows))
		return false;
	instruction->flow = flows[kind];
	instruction->probeable = matches(word, 0xff9ffc1f, 0xd61f0000);
	instruction->source = SOURCE_OF_REGISTER;
	instruction->register_number = (uint8_t)(field(word, 5, 5) + 1);
	return true;
}

/* The kernel steps over only a few of the hints, barriers and moves of system registers. */
static void decode_system(uint32_t word, struct instruction *instruction)
{
	instruction->padding = word == NOP;
	instruction->skippable = true;
	instruction->probeable = word == NOP || word == PACIASP || word == PACIBSP ||
				 matches(word, 0xffffff3f, 0xd503241f) /* bti */;
}

/* Kernels before 6.12 read the literal as if it were in their own memory. */
static void decode_literal_load(uint32_t word, struct instruction *instruction)
{
	const bool vector = field(word, 26, 1);
	const uint32_t width = field(word, 30, 2);

	instruction->reference = relative(instruction, word, 5, 19);
	instruction->read_size = (uint16_t)(vector ? 4U << width : width == 1 ? 8 : 4);
	instruction->probeable = false;
	instruction->skippable = true;
}

static void decode_stack_change(uint32_t word, struct instruction *instruction)
{
	const bool from_stack = field(word, 5, 5) == STACK_POINTER;
	const bool to_stack = field(word, 0, 5) == STACK_POINTER;

	if (matches(word, 0xff800000, 0x91000000) && from_stack && to_stack) /* add sp, sp, N */
		instruction->released = field(word, 10, 12) << (field(word, 22, 1) ? 12 : 0);
	else if (matches(word, 0xffe00000, 0xa8c00000) && from_stack) /* ldp x, x, [sp], N */
		instruction->released = 8 * field(word, 15, 6);
	else if (matches(word, 0xfff00c00, 0xf8400400) && from_stack) /* ldr x, [sp], N */
		instruction->released = field(word, 12, 8);
	instruction->writes_stack_pointer = from_stack || to_stack;
}

static void decode_plain(uint32_t word, struct instruction *instruction)
{
	if (matches(word, 0x3f800000, 0x08000000)) {
		instruction->loads_exclusive = field(word, 22, 1);
		instruction->stores_exclusive = !instruction->loads_exclusive;
	}
	/* The kernel refuses all of the first group, and the second copies memory in three steps.
	 */
	if (matches(word, 0x3f000000, 0x08000000) || matches(word, 0x3b200c00, 0x19000400))
		instruction->probeable = false;
	instruction->skippable = matches(word, 0x3f800000, 0x08800000); /* ldar, stlr, cas */
	if (matches(word, 0xff000000, 0x8b000000))                      /* add x, x, x */
		instruction->source = SOURCE_OF_SUM;
	instruction->register_number = (uint8_t)(field(word, 0, 5) + 1);
	decode_stack_change(word, instruction);
}

bool instruction_arm64_decode(const struct code *code, struct instruction *instruction)
{
	uint64_t number;

	if (instruction->address % 4 || !code_number(code, instruction->address, 4, &number))
		return false;
	const uint32_t word = (uint32_t)number;

	instruction->length = 4;
	instruction->probeable = true;
	if (matches(word, 0x7c000000, 0x14000000)) { /* b, bl */
		instruction->flow = word >> 31 ? FLOW_CALL : FLOW_JUMP;
		instruction->target = relative(instruction, word, 0, 26);
	} else if (matches(word, 0xff000000, 0x54000000) || matches(word, 0x7e000000, 0x34000000)) {
		instruction->flow = FLOW_BRANCH; /* b.cond, cbz, cbnz; or bc.cond, which is newer */
		instruction->target = relative(instruction, word, 5, 19);
		instruction->probeable = !matches(word, 0xff000010, 0x54000010);
	} else if (matches(word, 0x7e000000, 0x36000000)) { /* tbz, tbnz */
		instruction->flow = FLOW_BRANCH;
		instruction->target = relative(instruction, word, 5, 14);
	} else if (matches(word, 0xfe1f0000, 0xd61f0000)) {
		return decode_register_branch(word, instruction);
	} else if (matches(word, 0xff000000, 0xd4000000) ||
		   word <= UINT16_MAX) { /* svc, brk, udf */
		instruction->flow = matches(word, 0xffe0001f, 0xd4000001) ? FLOW_CALL : FLOW_TRAP;
		instruction->padding = !word;
		instruction->probeable = false;
	} else if (matches(word, 0xffc00000, 0xd5000000)) {
		decode_system(word, instruction);
	} else if (matches(word, 0x3b000000, 0x18000000)) {
		decode_literal_load(word, instruction);
	} else if (matches(word, 0x1c000000, 0x14000000)) { /* a branch that is newer than this */
		return false;
	} else {
		decode_plain(word, instruction);
	}
	return true;
}

/* adrp x16, PAGE; ldr x17, [x16, OFFSET]; add x16, x16, OFFSET; and then a jump through x17. */
uint64_t instruction_arm64_stub_pointer(const struct code *code, uint64_t address)
{
	uint64_t first, second, third;

	if (code_number(code, address, 4, &first) && first == BTI_C)
		address += 4;
	if (!code_number(code, address, 4, &first) || !code_number(code, address + 4, 4, &second) ||
	    !code_number(code, address + 8, 4, &third))
		return 0;
	const uint32_t page = (uint32_t)first, load = (uint32_t)second;

	if (!matches(page, 0x9f00001f, 0x90000010) || !matches(load, 0xffc003ff, 0xf9400211) ||
	    !matches((uint32_t)third, 0xffc003ff, 0x91000210))
		return 0;
	return (address & ~UINT64_C(0xfff)) +
	       (extend_sign(field(page, 5, 19) << 2 | field(page, 29, 2), 21) << 12) +
	       UINT64_C(8) * field(load, 10, 12);
}
