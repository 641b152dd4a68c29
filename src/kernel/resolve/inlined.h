/* Tells from debug information whether a function that has no symbol was inlined. */
#pragma once

#include "kernel/symbol/elf_file.h"

/* `typed` is as for func:. False also if there is no DWARF, or too much to search in a moment. */
bool inlined_has_function(struct elf_file *file, const char *typed);
