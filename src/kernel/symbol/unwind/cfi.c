#include "kernel/symbol/unwind/cfi.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/dynlib.h"
#include "kernel/symbol/dwarf.h"
#include "kernel/symbol/unwind/unwind_machine.h"

/* clang-format off */
#define LIBDW_RULES_FUNCTIONS(F) \
	F(dwarf_begin_elf) \
	F(dwarf_cfi_addrframe) \
	F(dwarf_cfi_end) \
	F(dwarf_end) \
	F(dwarf_frame_cfa) \
	F(dwarf_frame_info) \
	F(dwarf_frame_register) \
	F(dwarf_getcfi) \
	F(dwarf_getcfi_elf) \
	F(dwarf_new_oom_handler)
/* clang-format on */
DYNLIB_DECLARE(libdw_rules, LIBDW_RULES_FUNCTIONS);
DYNLIB_DEFINE(libdw_rules, LIBDW_RULES_FUNCTIONS, "libdw.so.1", "libdw1");

enum {
	PACKED_BYTES_MAX = 2 << 20 /* the rings are not emptied while they are unpacked */
};

struct cfi {
	const struct unwind_machine *machine;
	Dwarf *dwarf; /* owns `table`, unless it is NULL */
	Dwarf_CFI *table;
};

/* A DWARF expression, or what is left of one. */
struct steps {
	Dwarf_Op *at;
	size_t count;
};

int cfi_check(struct error *error)
{
	return libdw_rules_load(error);
}

struct cfi *cfi_open(const struct elf_file *file, enum cfi_section section)
{
	struct cfi cfi = { .machine = unwind_machine_find(file->header.e_machine) };

	if (!cfi.machine || libdw_rules_load(NULL))
		return NULL;
	if (section == CFI_EH_FRAME) {
		cfi.table = libdw_rules.dwarf_getcfi_elf(file->elf);
	} else if (elf_file_section(file, ".debug_frame") && !alloc_is_short() &&
		   dwarf_packed_size(file) <= PACKED_BYTES_MAX &&
		   (cfi.dwarf = libdw_rules.dwarf_begin_elf(file->elf, DWARF_C_READ, NULL))) {
		libdw_rules.dwarf_new_oom_handler(cfi.dwarf, alloc_give_up);
		cfi.table = libdw_rules.dwarf_getcfi(cfi.dwarf);
	}
	return cfi.table || cfi.dwarf ? alloc_copy(&cfi, sizeof(cfi)) : NULL;
}

void cfi_close(struct cfi *cfi)
{
	if (cfi && cfi->dwarf)
		libdw_rules.dwarf_end(cfi->dwarf);
	else if (cfi)
		libdw_rules.dwarf_cfi_end(cfi->table);
	free(cfi);
}

/* Steps over the next step if it is that one. */
static const Dwarf_Op *take(struct steps *steps, unsigned atom)
{
	if (!steps->count || steps->at->atom != atom)
		return NULL;
	steps->count--;
	return steps->at++;
}

static bool take_register_plus(struct steps *steps, uint8_t *number, int32_t *offset)
{
	const Dwarf_Op *step = steps->count ? steps->at : NULL;
	const bool general = step && step->atom == DW_OP_bregx;

	if (!step || (general ? step->number >= UNWIND_REGISTERS
			      : step->atom < DW_OP_breg0 || step->atom > DW_OP_breg31))
		return false;
	*number = (uint8_t)(general ? step->number : (Dwarf_Word)(step->atom - DW_OP_breg0));
	*offset = (int32_t)(general ? step->number2 : step->number);
	return take(steps, step->atom);
}

static int32_t take_addend(struct steps *steps)
{
	const Dwarf_Op *step = take(steps, DW_OP_plus_uconst);

	return step ? (int32_t)step->number : 0;
}

/* One rule serves all of an x86 PLT: a stub has pushed a word once it is so far into its 16 bytes.
 */
static int32_t take_plt_push(const struct cfi *cfi, struct steps *steps, uint64_t address)
{
	struct steps rest = *steps;
	const Dwarf_Op *threshold;

	if (!take(&rest, DW_OP_breg0 + (unsigned)cfi->machine->ip) || !take(&rest, DW_OP_lit15) ||
	    !take(&rest, DW_OP_and) || !rest.count)
		return 0;
	threshold = take(&rest, rest.at->atom);
	if (!take(&rest, DW_OP_ge) || !(take(&rest, DW_OP_lit3) || take(&rest, DW_OP_lit2)) ||
	    !take(&rest, DW_OP_shl) || !take(&rest, DW_OP_plus))
		return 0;
	*steps = rest;
	return (int)(address % 16) >= threshold->atom - DW_OP_lit0 ? cfi->machine->word_size : 0;
}

static bool read_base(const struct cfi *cfi, Dwarf_Frame *frame, uint64_t address,
		      struct unwind_rule *rule)
{
	struct steps steps;

	if (libdw_rules.dwarf_frame_cfa(frame, &steps.at, &steps.count) ||
	    !take_register_plus(&steps, &rule->base_register, &rule->base_offset))
		return false;
	rule->base_is_stored = take(&steps, DW_OP_deref);
	if (rule->base_is_stored)
		rule->stored_offset = take_addend(&steps);
	else if (__builtin_add_overflow(rule->base_offset, take_plt_push(cfi, &steps, address),
					&rule->base_offset))
		return false;
	return !steps.count;
}

enum register_state {
	REGISTER_UNDEFINED,
	REGISTER_UNCHANGED,
	REGISTER_SAVED,
};

static enum register_state read_saved(Dwarf_Frame *frame, int number, struct saved_register *saved)
{
	Dwarf_Op room[3];
	struct steps steps;

	*saved = (struct saved_register){ .number = (uint8_t)number };
	if (libdw_rules.dwarf_frame_register(frame, number, room, &steps.at, &steps.count))
		return REGISTER_SAVED;
	if (!steps.count)
		return steps.at ? REGISTER_UNDEFINED : REGISTER_UNCHANGED;
	const Dwarf_Op *other = take(&steps, DW_OP_regx);
	const bool from_base = take(&steps, DW_OP_call_frame_cfa);

	if (other && other->number < UNWIND_REGISTERS) {
		saved->where = SAVED_IN_REGISTER;
		saved->from = (uint8_t)other->number;
	} else if (take_register_plus(&steps, &saved->from, &saved->offset)) {
		saved->where = SAVED_BY_REGISTER;
	} else if (from_base) {
		saved->where = SAVED_ON_STACK;
		saved->offset = take_addend(&steps);
	}
	if (steps.count)
		saved->where = SAVED_UNKNOWN;
	return REGISTER_SAVED;
}

static bool keeps_record(const struct unwind_machine *machine, const struct unwind_rule *rule,
			 const struct saved_register *frame_pointer)
{
	/* A function that realigns its stack copies the return address to make a record. */
	if (frame_pointer->where == SAVED_BY_REGISTER)
		return frame_pointer->from == machine->frame_pointer && !frame_pointer->offset;
	/* On arm64 the base goes by the stack pointer, even where there is a frame pointer. */
	return frame_pointer->where == SAVED_ON_STACK &&
	       rule->return_address.where == SAVED_ON_STACK &&
	       rule->return_address.offset == (int64_t)frame_pointer->offset + machine->word_size &&
	       (!machine->call_pushes || rule->base_register == machine->frame_pointer);
}

/*
 * libdw takes rbx for undefined unless the table names it, so only a return address is believed to
 * be. It also gives the stack pointer a rule, which matters only in longjmp and its like.
 */
static void read_registers(const struct cfi *cfi, Dwarf_Frame *frame, struct unwind_rule *rule)
{
	const struct unwind_machine *machine = cfi->machine;
	struct saved_register saved;

	for (int number = 0; number < UNWIND_REGISTERS; number++) {
		if (!(machine->preserved >> number & 1 || number == machine->sp) ||
		    read_saved(frame, number, &saved) != REGISTER_SAVED ||
		    (number == machine->sp && saved.where == SAVED_UNKNOWN))
			continue;
		rule->saved[rule->saved_count++] = saved;
		if (number == machine->frame_pointer)
			rule->keeps_record = keeps_record(machine, rule, &saved);
	}
}

struct unwind_rule cfi_rule(const struct cfi *cfi, uint64_t address)
{
	struct unwind_rule rule = { 0 };
	Dwarf_Frame *frame;

	if (!cfi || libdw_rules.dwarf_cfi_addrframe(cfi->table, address, &frame))
		return rule;
	const int column = libdw_rules.dwarf_frame_info(frame, NULL, NULL, NULL);
	const enum register_state state = read_saved(frame, column, &rule.return_address);

	if (state == REGISTER_UNCHANGED && column < UNWIND_REGISTERS && column != cfi->machine->ip)
		rule.return_address = (struct saved_register){ .where = SAVED_IN_REGISTER,
							       .from = (uint8_t)column };
	rule.kind = read_base(cfi, frame, address, &rule) ? RULE_FRAME : RULE_UNUSABLE;
	if (state == REGISTER_UNDEFINED)
		rule.kind = RULE_OUTERMOST;
	if (rule.kind == RULE_FRAME)
		read_registers(cfi, frame, &rule);
	free(frame);
	return rule;
}
