/*
 * What the tables for exceptions say of the code: where each function lies, even in a stripped
 * file, and at which addresses an exception can land in it.
 */
#pragma once

#include <libelf.h>

#include "kernel/uprobe/code.h"

/* Adds to code->unwind_entries. `section` is .eh_frame, which is loaded at `address`. */
void eh_frame_read(struct code *code, Elf *elf, Elf_Data *section, uint64_t address);

/* Appends those of one unwind entry. False if its table cannot be read. */
bool eh_frame_landing_pads(const struct code *code, const struct code_range *entry,
			   address_list *pads);
