/*
 * For each instruction of a file, the rule by which its caller is found: from .eh_frame, from Go's
 * own table, from .debug_frame, or from what the code plainly is. Rules are cached.
 */
#pragma once

#include <stdint.h>

#include "kernel/symbol/elf_file.h"
#include "kernel/symbol/unwind/unwind_rule.h"

struct unwind_table;

/* The file must stay open for as long as the table is used. It is read when first needed. */
struct unwind_table *unwind_table_new(const struct elf_file *file);
void unwind_table_free(struct unwind_table *table);

/*
 * Takes a place in the file: an instruction that is about to run, or a return address. The rule is
 * valid until the next call.
 */
const struct unwind_rule *unwind_table_rule(struct unwind_table *table, uint64_t offset,
					    bool is_return);
