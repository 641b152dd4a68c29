/* Named ranges of addresses, which may overlap: the functions of a file, or of a JIT. */
#pragma once

#include <stdint.h>

#include "base/alloc.h"

struct range {
	uint64_t start, size;
	uint64_t reach; /* the highest end of this one and all before it */
	uint32_t rank;
	uint32_t name; /* its place in `names` */
};

/* A zeroed one is empty. */
struct ranges {
	VEC(struct range) each;
	VEC(char) names;
	size_t sorted; /* how many, from the first */
};

/* A long name is cut. Where ranges overlap, the highest rank wins. */
void ranges_add(struct ranges *ranges, uint64_t start, uint64_t size, uint32_t rank,
		const char *name);

/* Call it after adding many. */
void ranges_sort(struct ranges *ranges);

/* NULL if there is none. Valid until the next range is added. */
const char *ranges_find(const struct ranges *ranges, uint64_t address);

size_t ranges_bytes(const struct ranges *ranges);
void ranges_free(struct ranges *ranges);
