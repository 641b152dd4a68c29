/* Numbers the frames of stacks, and tells the stream of each new one. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/intern.h"
#include "kernel/symbol/symbolizer.h"
#include "stream/stream.h"

enum {
	STACK_TABLE_CACHED = 1 << 14
};

/* Set `stream` on a zeroed one. */
struct stack_table {
	const struct stream *stream;
	struct intern symbols;
	bool overflowed;
	struct numbered_address {
		uint64_t address, changes; /* the symbolizer's, when it was asked */
		pid_t pid;
		uint32_t symbol; /* plus one */
	} cache[STACK_TABLE_CACHED];
};

uint32_t stack_table_kernel_symbol(struct stack_table *table, uint64_t address);

/*
 * Ask in order of time, and always with the same symbolizer. With `may_wait`, it returns false for
 * generated code that its JIT has not named yet.
 */
bool stack_table_user_symbol(struct stack_table *table, struct symbolizer *symbolizer,
			     struct user_address at, bool may_wait, uint32_t *symbol);

void stack_table_free(struct stack_table *table);
