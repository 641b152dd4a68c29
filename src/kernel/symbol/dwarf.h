/*
 * What a file's DWARF says of an instruction: its source line, and how to find its caller. Answers
 * are cached. Only this module needs libdw, and without that it knows nothing.
 */
#pragma once

#include <stdint.h>

#include "kernel/symbol/elf_file.h"

enum {
	DWARF_SOURCE_SIZE = 96
};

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

struct dwarf_file;

/* Takes over the open file. Each kind of table is read when it is first needed. */
struct dwarf_file *dwarf_file_new(const struct elf_file *file);
void dwarf_file_free(struct dwarf_file *file);

/* Both take a place in the file. This gives "worker.c:88" or "", valid until the next call. */
const char *dwarf_file_source(struct dwarf_file *file, uint64_t offset);
struct unwind_rule dwarf_file_rule(struct dwarf_file *file, uint64_t offset);
