/* Reads unwind rules from a file's call frame information. Without libdw there is none. */
#pragma once

#include "kernel/symbol/elf_file.h"
#include "kernel/symbol/unwind/unwind_rule.h"

enum cfi_section {
	CFI_EH_FRAME,
	CFI_DEBUG_FRAME, /* opening it decompresses all of the file's DWARF */
};

struct cfi;

/* Says why no file will have any, if that is so. */
int cfi_check(struct error *error);

/* NULL if there is none, which the other two accept. The file must stay open. */
struct cfi *cfi_open(const struct elf_file *file, enum cfi_section section);
void cfi_close(struct cfi *cfi);

/* `address` is as the file's symbols give it. Code that is left out has a zeroed rule. */
struct unwind_rule cfi_rule(const struct cfi *cfi, uint64_t address);
