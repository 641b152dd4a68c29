/* Named ranges of addresses, which may overlap: the functions of a file, or of a JIT. */
#pragma once

#include <stdint.h>

#include "base/alloc.h"

struct symtab_entry {
	uint64_t start, size;
	uint64_t furthest_end; /* the highest end of this one and all before it */
	uint32_t rank;
	uint32_t name; /* its place in `names` */
};

/* A zeroed one is empty. */
struct symtab {
	VEC(struct symtab_entry) each;
	VEC(char) names;
	size_t sorted; /* how many, from the first */
};

/* A long name is cut. Where ranges overlap, the highest rank wins. */
void symtab_add(struct symtab *symtab, uint64_t start, uint64_t size, uint32_t rank,
		const char *name);

/* Call it after adding many. */
void symtab_sort(struct symtab *symtab);

/* Among those of a rank up to `rank_max`, or NULL. Valid until the next range is added. */
const struct symtab_entry *symtab_find_entry(const struct symtab *symtab, uint64_t address,
					     uint32_t rank_max);

size_t symtab_bytes(const struct symtab *symtab);
void symtab_free(struct symtab *symtab);
