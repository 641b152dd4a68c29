/* The engine's part in finding causes. A second thread may call these. */
#pragma once

#include "event/cause.h"
#include "kernel/engine/engine.h"

enum {
	ENGINE_KERNEL_FRAMES = 24
};

/* A thread's registers in user mode; 0 where there is none. */
struct engine_registers {
	uint64_t ip, sp, frame_pointer, link;
};

/* A switch, fault or migration that stands for its class: all the hits that are like it. */
struct engine_hit {
	enum subject subject;
	enum cause cause;
	bool cause_in_stack;   /* `cause` is not set, since only the kernel's stack can tell it */
	bool major, in_kernel; /* of a fault */
	const char *detail;    /* the file of a fault, or the task that preempted */
	uint32_t origin; /* for a migration, plus one: the site of the task's last switch; or 0 */
	pid_t pid;
	uint64_t time_ns; /* CLOCK_MONOTONIC */
	struct engine_registers registers;
	uint64_t code, code_size;              /* where the program's own text is */
	uint64_t kernel[ENGINE_KERNEL_FRAMES]; /* return addresses, innermost first, then zeroes */
	const uint8_t *stack;                  /* a copy of the user's, from registers.sp */
	size_t stack_size;
	size_t alike_size; /* the hits of its class have the same callers this far down */
};

struct engine_cause_client {
	void *context;
	/* Returns the number of the hit's site. The hit lasts only for the call. */
	uint32_t (*find_site)(void *context, const struct engine_hit *hit);
	/* The site for hits of which nothing more is known. */
	uint32_t (*find_unknown_site)(void *context, enum subject subject);
	void (*add_hits)(void *context, uint32_t site, uint64_t hits);
};

/* Returns a descriptor, the engine's, that is readable when many new classes of hit wait. */
int engine_start_causes(struct engine *engine, struct error *error);
/* For a CPU that has come online since then. A third thread may call it. */
void engine_add_cpu_to_causes(struct engine *engine, int cpu);
/*
 * Takes the new classes of hit from the kernel, and engine_count_hits() hands them over with the
 * counts since its last call. In between, the caller can read what processes have mapped.
 */
void engine_take_hits(struct engine *engine);
void engine_count_hits(struct engine *engine, const struct engine_cause_client *client);
