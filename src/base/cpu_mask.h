/* A set of CPUs that can be copied by assignment. A zeroed one is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The most that Linux can be configured for. */
enum {
	CPU_MASK_CPUS = 8192
};

struct cpu_mask {
	uint32_t count;
	uint32_t words[CPU_MASK_CPUS / 32];
};

#define CPU_MASK_EACH(cpu, mask)                                                                   \
	for (int(cpu) = cpu_mask_next((mask), 0); (cpu) >= 0;                                      \
	     (cpu) = cpu_mask_next((mask), (cpu) + 1))

void cpu_mask_add(struct cpu_mask *mask, int cpu);
bool cpu_mask_has(const struct cpu_mask *mask, int cpu);
/* The lowest of its CPUs that is not below `from`, or -1. */
int cpu_mask_next(const struct cpu_mask *mask, int from);

struct cpu_mask cpu_mask_common(const struct cpu_mask *a, const struct cpu_mask *b);
/* Whether every CPU of `part` is in `whole`. */
bool cpu_mask_covers(const struct cpu_mask *whole, const struct cpu_mask *part);

/* Reads a file with a list such as "0,2-5". Returns false, and an empty mask, if there is none. */
bool cpu_mask_read(struct cpu_mask *mask, const char *folder, const char *name);

/* Such a list, for a message. A long one ends in "...". */
struct cpu_mask_text {
	char text[64];
};
struct cpu_mask_text cpu_mask_text(const struct cpu_mask *mask);
