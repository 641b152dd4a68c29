#include "kernel/symbol/unwind/unwind_table.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/dynlib.h"
#include "base/hash.h"

/* clang-format off */
#define LIBDW_RULES_FUNCTIONS(F) \
	F(dwarf_cfi_addrframe) \
	F(dwarf_cfi_end) \
	F(dwarf_frame_cfa) \
	F(dwarf_frame_info) \
	F(dwarf_frame_register) \
	F(dwarf_getcfi_elf)
/* clang-format on */
DYNLIB_DECLARE(libdw_rules, LIBDW_RULES_FUNCTIONS);
DYNLIB_DEFINE(libdw_rules, LIBDW_RULES_FUNCTIONS, "libdw.so.1", "libdw1");

/* DWARF's numbers for the registers. */
#ifdef __aarch64__
enum {
	DWARF_FRAME_POINTER = 29,
	DWARF_LINK = 30,
	DWARF_STACK_POINTER = 31
};
#else
enum {
	DWARF_LINK = 5, /* there is none, but vfork keeps its return address in rdi */
	DWARF_FRAME_POINTER = 6,
	DWARF_STACK_POINTER = 7
};
#endif

enum {
	RULES_MAX = 50000 /* of one file; beyond it, its cache starts again */
};

struct cached_rule {
	UT_hash_handle hh;
	uint64_t offset;
	struct unwind_rule rule;
};

struct unwind_table {
	struct elf_file elf;
	bool opened;
	Dwarf_CFI *cfi; /* NULL if there is none */
	struct cached_rule *rules;
};

struct unwind_table *unwind_table_new(const struct elf_file *file)
{
	return alloc_copy(&(struct unwind_table){ .elf = *file }, sizeof(struct unwind_table));
}

void unwind_table_free(struct unwind_table *table)
{
	HASH_RELEASE(table->rules, free);
	if (table->cfi)
		libdw_rules.dwarf_cfi_end(table->cfi);
	free(table);
}

static struct saved_register find_saved(Dwarf_Frame *frame, int number)
{
	Dwarf_Op room[3], *steps;
	size_t count;

	if (libdw_rules.dwarf_frame_register(frame, number, room, &steps, &count))
		return (struct saved_register){ SAVED_UNKNOWN, 0 };
	if (!count || (count == 1 && steps->atom == DW_OP_regx && steps->number == DWARF_LINK))
		return (struct saved_register){ SAVED_IN_REGISTER, 0 };
	if (steps[0].atom != DW_OP_call_frame_cfa || count > 2 ||
	    (count == 2 && steps[1].atom != DW_OP_plus_uconst))
		return (struct saved_register){ SAVED_UNKNOWN, 0 };
	return (struct saved_register){ SAVED_ON_STACK, count == 2 ? (int64_t)steps[1].number : 0 };
}

static struct unwind_rule read_rule(Dwarf_CFI *rules, Dwarf_Addr address)
{
	struct unwind_rule rule = { 0 };
	Dwarf_Frame *frame;
	Dwarf_Op *steps;
	size_t count;

	if (libdw_rules.dwarf_cfi_addrframe(rules, address, &frame))
		return rule;
	if (!libdw_rules.dwarf_frame_cfa(frame, &steps, &count) && count == 1 &&
	    steps->atom == DW_OP_bregx) {
		rule.base = steps->number == DWARF_STACK_POINTER   ? BASE_STACK_POINTER
			    : steps->number == DWARF_FRAME_POINTER ? BASE_FRAME_POINTER
								   : BASE_UNKNOWN;
		rule.base_offset = (int64_t)steps->number2;
	}
	rule.return_address =
		find_saved(frame, libdw_rules.dwarf_frame_info(frame, NULL, NULL, NULL));
	rule.frame_pointer = find_saved(frame, DWARF_FRAME_POINTER);
	free(frame);
	return rule;
}

struct unwind_rule unwind_table_rule(struct unwind_table *table, uint64_t offset)
{
	struct cached_rule *cached;
	uint64_t address;

	HASH_FIND(hh, table->rules, &offset, sizeof(offset), cached);
	if (cached)
		return cached->rule;
	if (!table->opened && !libdw_rules_load(NULL))
		table->cfi = libdw_rules.dwarf_getcfi_elf(table->elf.elf);
	table->opened = true;
	if (HASH_COUNT(table->rules) == RULES_MAX)
		HASH_RELEASE(table->rules, free);
	cached = alloc_array(1, sizeof(*cached));
	cached->offset = offset;
	if (table->cfi && elf_file_code_address(&table->elf, offset, &address))
		cached->rule = read_rule(table->cfi, address);
	HASH_ADD(hh, table->rules, offset, sizeof(offset), cached);
	return cached->rule;
}
