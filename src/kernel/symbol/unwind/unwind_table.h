/*
 * A file's unwind table: for each instruction, the rule by which its caller is found. Rules are
 * cached. Without libdw there are none.
 */
#pragma once

#include <stdint.h>

#include "kernel/symbol/elf_file.h"

/* Where the caller's value of a register is. */
struct saved_register {
	enum {
		SAVED_UNKNOWN,
		SAVED_IN_REGISTER,
		SAVED_ON_STACK
	} where;
	int64_t offset; /* on the stack, from the frame's base */
};

/* The frame's base, which DWARF calls the CFA, is a register plus `base_offset`. */
struct unwind_rule {
	enum {
		BASE_UNKNOWN,
		BASE_STACK_POINTER,
		BASE_FRAME_POINTER
	} base;
	int64_t base_offset;
	struct saved_register return_address, frame_pointer;
};

struct unwind_table;

/* The file must stay open for as long as the table is used. It is read when first needed. */
struct unwind_table *unwind_table_new(const struct elf_file *file);
void unwind_table_free(struct unwind_table *table);

/* Takes a place in the file. Code that the table leaves out has a zeroed rule. */
struct unwind_rule unwind_table_rule(struct unwind_table *table, uint64_t offset);
