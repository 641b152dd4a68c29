/*
 * What a file's DWARF says of an instruction: its source line. Answers are cached. Without libdw
 * it knows nothing.
 */
#pragma once

#include <stdint.h>

#include "kernel/symbol/elf_file.h"

enum {
	DWARF_SOURCE_SIZE = 96
};

struct dwarf_file;

/* Takes over the open file. Its tables are read when they are first needed. */
struct dwarf_file *dwarf_file_new(const struct elf_file *file);
void dwarf_file_free(struct dwarf_file *file);

/* Takes a place in the file, and gives "worker.c:88" or "", valid until the next call. */
const char *dwarf_file_source(struct dwarf_file *file, uint64_t offset);
