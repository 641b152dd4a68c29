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
	F(dwarf_end) \
	F(dwarf_get_units) \
	F(dwarf_getsrc_die) \
	F(dwarf_haspc) \
	F(dwarf_lineno) \
	F(dwarf_linesrc) \
	F(dwarf_new_oom_handler)
/* clang-format on */
DYNLIB_DECLARE(libdw, LIBDW_FUNCTIONS);
DYNLIB_DEFINE(libdw, LIBDW_FUNCTIONS, "libdw.so.1", "libdw1");

enum {
	CACHED_MAX = 50000 /* of one file; beyond it, its cache starts again */
};

struct instruction {
	UT_hash_handle hh;
	uint64_t offset;
	bool has_source;
	char source[DWARF_SOURCE_SIZE];
};

struct dwarf_file {
	struct elf_file elf;
	bool lines_opened;
	Dwarf *lines; /* NULL if there are none */
	struct instruction *instructions;
};

struct dwarf_file *dwarf_file_new(const struct elf_file *file)
{
	return alloc_copy(&(struct dwarf_file){ .elf = *file }, sizeof(struct dwarf_file));
}

void dwarf_file_free(struct dwarf_file *file)
{
	HASH_RELEASE(file->instructions, free);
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
	if (HASH_COUNT(file->instructions) == CACHED_MAX)
		HASH_RELEASE(file->instructions, free);
	instruction = alloc_array(1, sizeof(*instruction));
	instruction->offset = offset;
	HASH_ADD(hh, file->instructions, offset, sizeof(offset), instruction);
	return instruction;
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
