/* Functions, source lines and call frames of mapped files, through elfutils. Answers are cached. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "kernel/symbol/address_space.h"

/* Where a saved register is: nowhere known, still in the register, or at the frame's base plus
 * `offset`. */
struct saved_register {
	enum {
		SAVED_UNKNOWN,
		SAVED_UNTOUCHED,
		SAVED_ON_STACK
	} where;
	int64_t offset;
};

/* What is known of one instruction. */
struct code_location {
	char function[128]; /* or empty */
	char source[96];    /* "worker.c:88", or empty */
	char object[64];
	/* How to step to its caller. The frame's base is a register plus `base_offset`. */
	enum {
		BASE_UNKNOWN,
		BASE_STACK_POINTER,
		BASE_FRAME_POINTER
	} base;
	int64_t base_offset;
	struct saved_register return_address, frame_pointer;
};

struct symbol_file;

/* A zeroed one is empty. */
struct dwarf_cache {
	struct symbol_file *files;
};

/* Valid until the next call. `pid` helps to find a file in a container. */
const struct code_location *dwarf_cache_find(struct dwarf_cache *cache,
					     const struct mapping *mapping, pid_t pid,
					     uint64_t address);
void dwarf_cache_free(struct dwarf_cache *cache);
