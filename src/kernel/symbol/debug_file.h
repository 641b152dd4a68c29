/*
 * Finds what was stripped from a program: by build id under /usr/lib/debug, by its .gnu_debuglink,
 * or compressed in its own .gnu_debugdata. It looks under evtop's root, and then under that of
 * the program's process. It never asks a debuginfod server.
 */
#pragma once

#include "kernel/symbol/elf_file.h"

/* NULL if there is none. `file` owns it. */
const struct elf_file *debug_file_find(struct elf_file *file);

/*
 * Appends the symbols of `file` and, if that is stripped, those of its debug file or of Go's own
 * table. Returns false if only dynamic ones were found. PLT stubs are not functions, and are left
 * out.
 */
bool debug_file_all_symbols(struct elf_file *file, elf_symbol_list *symbols);
