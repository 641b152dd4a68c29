#include "kernel/symbol/dwarf.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

#include "base/dynlib.h"
#include "base/hash.h"
#include "base/text.h"
#include "kernel/symbol/debug_file.h"

/* clang-format off */
#define LIBDW_FUNCTIONS(F) \
	F(dwarf_addrdie) \
	F(dwarf_begin_elf) \
	F(dwarf_cfi_addrframe) \
	F(dwarf_cfi_end) \
	F(dwarf_end) \
	F(dwarf_frame_cfa) \
	F(dwarf_frame_info) \
	F(dwarf_frame_register) \
	F(dwarf_get_units) \
	F(dwarf_getcfi_elf) \
	F(dwarf_getsrc_die) \
	F(dwarf_haspc) \
	F(dwarf_lineno) \
	F(dwarf_linesrc) \
	F(dwarf_new_oom_handler)
/* clang-format on */
DYNLIB_DECLARE(libdw, LIBDW_FUNCTIONS);
DYNLIB_DEFINE(libdw, LIBDW_FUNCTIONS, "libdw.so.1", "libdw1");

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
	INSTRUCTIONS_MAX = 50000 /* of one file; beyond it, its cache starts again */
};

struct instruction {
	UT_hash_handle hh;
	uint64_t offset;
	bool has_rule, has_source;
	struct unwind_rule rule;
	char source[DWARF_SOURCE_SIZE];
};

struct dwarf_file {
	struct elf_file elf;
	bool rules_opened, lines_opened;
	Dwarf_CFI *rules; /* either is NULL if there are none */
	Dwarf *lines;
	struct instruction *instructions;
};

struct dwarf_file *dwarf_file_new(const struct elf_file *file)
{
	return alloc_copy(&(struct dwarf_file){ .elf = *file }, sizeof(struct dwarf_file));
}

void dwarf_file_free(struct dwarf_file *file)
{
	HASH_RELEASE(file->instructions, free);
	if (file->rules)
		libdw.dwarf_cfi_end(file->rules);
	if (file->lines)
		libdw.dwarf_end(file->lines);
	elf_file_close(&file->elf);
	free(file);
}

static struct instruction *instruction_at(struct dwarf_file *file, uint64_t offset)
{
	struct instruction *instruction;

	HASH_FIND(hh, file->instructions, &offset, sizeof(offset), instruction);
	if (instruction)
		return instruction;
	if (HASH_COUNT(file->instructions) == INSTRUCTIONS_MAX)
		HASH_RELEASE(file->instructions, free);
	instruction = alloc_array(1, sizeof(*instruction));
	instruction->offset = offset;
	HASH_ADD(hh, file->instructions, offset, sizeof(offset), instruction);
	return instruction;
}

static struct saved_register find_saved(Dwarf_Frame *frame, int number)
{
	Dwarf_Op room[3], *steps;
	size_t count;

	if (libdw.dwarf_frame_register(frame, number, room, &steps, &count))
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

	if (libdw.dwarf_cfi_addrframe(rules, address, &frame))
		return rule;
	if (!libdw.dwarf_frame_cfa(frame, &steps, &count) && count == 1 &&
	    steps->atom == DW_OP_bregx) {
		rule.base = steps->number == DWARF_STACK_POINTER   ? BASE_STACK_POINTER
			    : steps->number == DWARF_FRAME_POINTER ? BASE_FRAME_POINTER
								   : BASE_UNKNOWN;
		rule.base_offset = (int64_t)steps->number2;
	}
	rule.return_address = find_saved(frame, libdw.dwarf_frame_info(frame, NULL, NULL, NULL));
	rule.frame_pointer = find_saved(frame, DWARF_FRAME_POINTER);
	free(frame);
	return rule;
}

struct unwind_rule dwarf_file_rule(struct dwarf_file *file, uint64_t offset)
{
	struct instruction *instruction = instruction_at(file, offset);
	uint64_t address;

	if (!file->rules_opened && !libdw_load(NULL))
		file->rules = libdw.dwarf_getcfi_elf(file->elf.elf);
	file->rules_opened = true;
	if (!instruction->has_rule && file->rules &&
	    elf_file_code_address(&file->elf, offset, &address))
		instruction->rule = read_rule(file->rules, address);
	instruction->has_rule = true;
	return instruction->rule;
}

static Dwarf *open_lines(struct elf_file *file)
{
	const struct elf_file *debug =
		elf_file_section(file, ".debug_info") ? NULL : debug_file_find(file);
	Dwarf *lines = libdw.dwarf_begin_elf(debug ? debug->elf : file->elf, DWARF_C_READ, NULL);

	if (lines)
		libdw.dwarf_new_oom_handler(lines, alloc_give_up);
	return lines;
}

/* clang leaves out the index by which libdw finds the unit that covers an address. */
static Dwarf_Line *find_line(Dwarf *lines, Dwarf_Addr address)
{
	Dwarf_CU *next = NULL;
	Dwarf_Die unit;

	if (libdw.dwarf_addrdie(lines, address, &unit))
		return libdw.dwarf_getsrc_die(&unit, address);
	while (!libdw.dwarf_get_units(lines, next, &next, NULL, NULL, &unit, NULL))
		if (libdw.dwarf_haspc(&unit, address) > 0)
			return libdw.dwarf_getsrc_die(&unit, address);
	return NULL;
}

static void read_source(Dwarf *lines, Dwarf_Addr address, struct instruction *instruction)
{
	Dwarf_Line *line = find_line(lines, address);
	const char *path = line ? libdw.dwarf_linesrc(line, NULL, NULL) : NULL;
	int number;

	if (path && !libdw.dwarf_lineno(line, &number) && number)
		TEXT_FORMAT(instruction->source, "%s:%d", basename(path), number);
}

const char *dwarf_file_source(struct dwarf_file *file, uint64_t offset)
{
	struct instruction *instruction = instruction_at(file, offset);
	uint64_t address;

	/* Lines take megabytes, and the reserve is for the counts. */
	if (alloc_is_short())
		return instruction->source;
	if (!file->lines_opened && !libdw_load(NULL))
		file->lines = open_lines(&file->elf);
	file->lines_opened = true;
	if (!instruction->has_source && file->lines &&
	    elf_file_code_address(&file->elf, offset, &address))
		read_source(file->lines, address, instruction);
	instruction->has_source = true;
	return instruction->source;
}
