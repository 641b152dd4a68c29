/*
 * The kernel's enums, from its BTF. Many print formats name their members without giving their
 * values. This reads the file itself, since a build without BPF lists keys too and has no libbpf.
 */
#pragma once

#include <stdint.h>

#include "base/alloc.h"

struct kernel_enumerator {
	const char *name, *type;
	int64_t value;
};

/* Set `root`, which is borrowed, on a zeroed one. The file is read when it is first needed. */
struct kernel_enums {
	const char *root;
	bool tried;
	VEC(char) file;
	VEC(struct kernel_enumerator) enumerators; /* sorted by name */
};

/* False if the kernel has no such enumerator, or has several that differ. */
bool kernel_enums_find(struct kernel_enums *enums, const char *name, int64_t *value);

/* The members of `enum TYPE`, one for each call, or NULL after the last. Start *position at 0. */
const struct kernel_enumerator *kernel_enums_next(struct kernel_enums *enums, const char *type,
						  size_t *position);
void kernel_enums_free(struct kernel_enums *enums);
