#include "kernel/symbol/unwind/sample_stack.h"

#include <errno.h>
#include <string.h>

#include "kernel/symbol/unwind/cfi.h"

#ifdef __x86_64__
#define PERF_REGISTERS UINT64_C(0xff01ff) /* all but the flags and the segments */

/* DWARF's number for the register that perf gives in that place. */
static size_t dwarf_number(size_t place, bool is_32_bit)
{
	static const uint8_t numbers[2][17] = {
		{ 0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15 },
		{ 0, 3, 1, 2, 6, 7, 5, 4, 8, 9, 10, 11, 12, 13, 14, 15, 16 },
	};

	return numbers[is_32_bit][place];
}
#else
#define PERF_REGISTERS ((UINT64_C(1) << UNWIND_REGISTERS) - 1)

static size_t dwarf_number(size_t place, bool is_32_bit)
{
	(void)is_32_bit;
	return place;
}
#endif

int sample_stack_check(struct error *error)
{
	return unwind_machine_here(sizeof(uint64_t))
		       ? cfi_check(error)
		       : error_set(error, ENOTSUP, "only x86-64 and arm64 can be unwound");
}

void sample_stack_subscribe(struct perf_event_attr *attr, uint32_t bytes)
{
	attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->sample_regs_user = PERF_REGISTERS;
	attr->sample_stack_user = bytes;
}

/* The fields are the ABI, the registers, the room for the stack, that room, and what it holds. */
bool sample_stack_read(struct sample_stack *stack, const uint64_t *fields)
{
	const size_t count = (size_t)__builtin_popcountll(PERF_REGISTERS);
	const bool is_32_bit = fields[0] == PERF_SAMPLE_REGS_ABI_32;
	/* 32-bit ARM cannot be unwound, but perf gives its instruction in arm64's place. */
	const struct unwind_machine *machine =
		unwind_machine_here(is_32_bit ? 4 : 8) ?: unwind_machine_here(8);
	uint64_t *registers = stack->registers;

	if (fields[0] == PERF_SAMPLE_REGS_ABI_NONE)
		return false;
	memset(stack->registers, 0, sizeof(stack->registers));
	for (size_t i = 0; i < count; i++)
		registers[dwarf_number(i, is_32_bit)] =
			is_32_bit ? (uint32_t)fields[1 + i] : fields[1 + i];
	const uint64_t room = fields[1 + count], *copy = fields + 2 + count;

	stack->thread = (struct unwind_thread){
		.registers = { registers[machine->ip], registers[machine->sp],
			       registers[machine->frame_pointer], registers[machine->link] },
		.stack = copy,
		.stack_size = room ? copy[room / sizeof(*copy)] : 0,
		.is_32_bit = is_32_bit,
		.all_registers = registers,
	};
	stack->is_full = room && stack->thread.stack_size == room;
	/* The workers of io_uring belong to a process, but never run its code. */
	return stack->thread.registers.ip != 0;
}
