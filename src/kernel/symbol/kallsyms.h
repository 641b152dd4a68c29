/* The names of the kernel's functions. Without privilege the addresses are hidden, and none is
 * found. */
#pragma once

#include <stdint.h>

#include "base/alloc.h"

struct kernel_symbol {
	uint64_t address;
	size_t name; /* its place in `names` */
};

/* A zeroed one loads itself when it is first asked, which takes some tens of milliseconds. */
struct kallsyms {
	VEC(struct kernel_symbol) symbols;
	VEC(char) names;
};

/* The function around that address, or NULL. Valid until kallsyms_free(). */
const struct kernel_symbol *kallsyms_symbol(struct kallsyms *kallsyms, uint64_t address);
const char *kallsyms_find(struct kallsyms *kallsyms, uint64_t address);
void kallsyms_free(struct kallsyms *kallsyms);
