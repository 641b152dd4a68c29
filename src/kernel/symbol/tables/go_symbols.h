/* Makes the symbols of a stripped Go program again, from its own table of functions. */
#pragma once

#include "kernel/symbol/elf_file.h"

/* Appends them, with runtime.text and runtime.etext around them. False if there are none. */
bool go_symbols_add(struct elf_file *file, elf_symbol_list *symbols);
