/* The engine's part in --by: it counts one split's rows in the kernel, and tells the stream of
 * them. */
#pragma once

#include "kernel/engine/engine.h"

enum {
	ENGINE_SPLIT_LOADS_MAX = 16 /* layouts of keys in one split, each with its programs */
};

struct engine_split;

/* Counts from now on, while the gate is open. Borrows the plan. Any thread may call it. */
int engine_split_open(struct engine_split **opened, struct engine *engine,
		      const struct split_plan *plan, struct error *error);
void engine_split_free(struct engine_split *split);

/*
 * Tells the rows and counts that are new, as split `number`. What is dropped, or waits for its
 * site, stays for the next call, unless this one is essential.
 */
void engine_split_tell(struct engine_split *split, uint32_t number, enum queue_priority priority);
/* Takes in what running tasks hold back. For some splits that interrupts every CPU. */
void engine_split_flush(struct engine_split *split);
/*
 * The kernel runs no tracepoint's programs inside another's, as when an interrupt comes in one. It
 * then drops the hit, and from Linux 6.7 on counts those.
 */
uint64_t engine_split_nested_hits(const struct engine_split *split);
/* For a CPU that has come online. */
void engine_split_add_cpu(struct engine_split *split, int cpu);
