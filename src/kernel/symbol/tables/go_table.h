/*
 * The table of functions and lines that Go's runtime needs for its own tracebacks, and that
 * stripping therefore leaves in place: .gopclntab, as Go 1.18 and later write it. Its bytes are
 * untrusted, and every read is checked.
 */
#pragma once

#include "kernel/symbol/elf_file.h"

/* It borrows from the open file, and so do the names that it gives. A zeroed one is empty. */
struct go_table {
	const struct go_layout *layout;
	uint64_t text; /* the address that functions count from */
	size_t functions;
	uint8_t instruction_size;
	struct elf_bytes names, unit_files, file_names, values, index;
	struct elf_bytes function_data; /* empty if it was not found */
};

struct go_function {
	const char *name; /* NULL if the table is damaged there */
	uint64_t address, size;
	bool is_assembly;
};

struct go_position {
	const char *function, *path;
	uint32_t line;
};

/* The state of a function's frame at one instruction. */
struct go_frame {
	int32_t size;       /* what the function has added to the stack */
	bool is_outermost;  /* of a goroutine or a thread */
	bool changes_stack; /* so `size` cannot be relied on */
};

/* Empty unless the file holds Go code. */
struct go_table go_table_find(const struct elf_file *file);

bool go_table_covers(const struct go_table *table, uint64_t address);

/* `number` is below table->functions. They are in order of address. */
struct go_function go_table_function(const struct go_table *table, size_t number);

/*
 * Where an instruction is in the source: first in the innermost function that was inlined there,
 * and last in the function that holds the code. Returns how many, or 0 outside Go's code.
 */
size_t go_table_positions(const struct go_table *table, uint64_t address,
			  struct go_position *positions, size_t most);

/* False outside Go's code. */
bool go_table_frame(const struct go_table *table, uint64_t address, struct go_frame *frame);
