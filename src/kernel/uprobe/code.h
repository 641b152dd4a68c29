/*
 * What is known of a program's machine code before any of it is decoded: its bytes, where its
 * functions lie, and what the loader writes into it. Addresses are those of the file's symbols.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"

enum code_machine {
	CODE_X86_64,
	CODE_X86_32,
	CODE_ARM64,
};

struct code_segment {
	uint64_t address, size;
	const uint8_t *bytes;
	bool executable;
};

struct code_range {
	uint64_t start, end;      /* equal for a symbol without a size */
	uint64_t exception_table; /* of an unwind entry: its address, or 0 */
	bool cold;                /* of a symbol: it is a part that was split off a function */
};

/* A word that the loader fills in. */
struct code_pointer {
	uint64_t address;
	uint64_t value;     /* 0 unless it points into this file */
	const char *import; /* the symbol that it is bound to, or NULL */
	bool constant;      /* the program never changes it */
};

/* The stack frame at an instruction, as the unwind table describes it. */
struct code_frame {
	enum {
		FRAME_UNKNOWN,
		FRAME_EMPTY, /* the stack pointer is as it was at the function's entry */
		FRAME_BUILT,
	} state;
	bool saves_return;   /* the return address is on the stack */
	int32_t return_slot; /* there, from the stack pointer at entry */
	/* The stack pointer at entry is this far above the present one, or above the frame pointer.
	 */
	int32_t entry_offset;
	bool by_frame_pointer;
};

typedef VEC(uint64_t) address_list;
typedef VEC(struct code_range) code_range_list;

struct code {
	enum code_machine machine;
	VEC(struct code_segment) segments;
	/* code_sort() puts these four in order. */
	code_range_list symbols, unwind_entries;
	code_range_list data; /* what the assembler has marked as data among instructions */
	VEC(struct code_pointer) pointers;
	struct code_range go; /* what Go's compiler has written */
	struct code_frame (*frame_at)(void *context, uint64_t address); /* or NULL */
	void *context;
};

void code_sort(struct code *code);
void code_free(struct code *code);

/* The bytes from `address` to the end of its segment, or NULL. */
const uint8_t *code_bytes(const struct code *code, uint64_t address, size_t *size);
bool code_is_executable(const struct code *code, uint64_t address);
/* A little-endian number of at most 8 bytes. */
bool code_number(const struct code *code, uint64_t address, size_t size, uint64_t *number);

/* The range that holds the address, or NULL. */
const struct code_range *code_range_at(const code_range_list *ranges, uint64_t address);
/* Where the first range after the address starts, or UINT64_MAX. */
uint64_t code_range_after(const code_range_list *ranges, uint64_t address);
/* The function, or the part of one, that holds the address. NULL if its extent is not known. */
const struct code_range *code_function_at(const struct code *code, uint64_t address);
const struct code_pointer *code_pointer_at(const struct code *code, uint64_t address);
struct code_frame code_frame_at(const struct code *code, uint64_t address);

static inline bool code_range_holds(const struct code_range *range, uint64_t address)
{
	return address >= range->start && address < range->end;
}

static inline size_t code_word_size(const struct code *code)
{
	return code->machine == CODE_X86_32 ? 4 : 8;
}

bool address_list_has(const address_list *list, uint64_t address);
/* Returns false if it was there already. */
bool address_list_add(address_list *list, uint64_t address);
