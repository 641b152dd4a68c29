/* The stubs through which x86-64 and arm64 code calls another file. No symbol table names them. */
#pragma once

#include "kernel/symbol/elf_file.h"

enum {
	PLT_SECTIONS = 4
};

/* The names of those that hold stubs. Only the first has code that calls the dynamic linker. */
extern const char *const plt_sections[PLT_SECTIONS];

/* Appends each as NAME@plt. `symbols` holds the file's own, which name the stubs of its IFUNCs. */
void plt_add_stubs(struct elf_file *file, elf_symbol_list *symbols);
