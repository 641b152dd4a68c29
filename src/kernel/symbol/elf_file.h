/* An executable or a shared library on disk: its functions, and what it says of itself. */
#pragma once

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/file.h"

struct binary {
	char *path;
	Elf *elf;
	Elf *debug; /* its separate debug file, once binary_symbols() has found one */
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
int binary_open(struct binary *binary, const char *path, struct error *error);
void binary_close(struct binary *binary);

/* Appends all of them. Returns false if it is stripped, so that only dynamic ones were found. */
bool binary_symbols(struct binary *binary, symbol_list *symbols);

/* Where in the file the code at that address is. False if it is not in an executable segment. */
bool binary_code_offset(const struct binary *binary, uint64_t address, uint64_t *offset);

bool binary_has_section(const struct binary *binary, const char *name);

/* The strings of its dynamic entries with that tag, such as DT_NEEDED. */
name_list binary_dynamic_strings(const struct binary *binary, int64_t tag);
