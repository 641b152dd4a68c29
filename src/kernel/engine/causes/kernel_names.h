/*
 * The names of the kernel's functions, asked of the kernel one by one. Unlike /proc/kallsyms, that
 * needs no right but the engine's own, and takes no tenth of a second to read.
 */
#pragma once

#include "kernel/engine/engine.h"

struct named_address;

/* A zeroed one is empty. */
struct kernel_names {
	struct named_address *known;
};

/* The function around that address, or "". Valid until the names are freed. */
const char *kernel_names_find(struct kernel_names *names, const struct engine *engine,
			      uint64_t address);
void kernel_names_free(struct kernel_names *names);
