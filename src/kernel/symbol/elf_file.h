/* An executable or a shared library on disk: its functions, and what it says of itself. */
#pragma once

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/file.h"

struct elf_file {
	char *path;
	Elf *elf;
	Elf *debug; /* its separate debug file, once elf_file_symbols() has found one */
	GElf_Ehdr header;
};

struct symbol {
	const char *name; /* valid while its binary is open; may end in @VERSION */
	uint64_t address, size;
	uint8_t type; /* STT_ */
	bool defined;
};

typedef VEC(struct symbol) symbol_list;

/* -ENOEXEC if it is a script or another kind of file. Close it only after a success. */
int elf_file_open(struct elf_file *binary, const char *path, struct error *error);
void elf_file_close(struct elf_file *binary);

/* Appends all of them. Returns false if it is stripped, so that only dynamic ones were found. */
bool elf_file_symbols(struct elf_file *binary, symbol_list *symbols);

/* Where in the file the code at that address is. False if it is not in an executable segment. */
bool elf_file_code_offset(const struct elf_file *binary, uint64_t address, uint64_t *offset);

bool elf_file_has_section(const struct elf_file *binary, const char *name);

/* The strings of its dynamic entries with that tag, such as DT_NEEDED. */
name_list elf_file_dynamic_strings(const struct elf_file *binary, int64_t tag);
