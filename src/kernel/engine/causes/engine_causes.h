/* The engine's part in finding causes. A second thread may call these. */
#pragma once

#include "event/cause.h"
#include "kernel/engine/engine.h"

enum {
	ENGINE_KERNEL_FRAMES = 24,
	ENGINE_WORDS_MAX = 32, /* in the route to a hit's callers */
};

struct hit_snapshot;

/* A thread's registers in user mode; 0 where there is none. */
struct engine_registers {
	uint64_t ip, sp, frame_pointer, link;
};

/* A switch, fault or migration that stands for its class: all the hits that are like it. */
struct engine_hit {
	enum subject subject;
	enum cause cause;
	bool major, in_kernel; /* of a fault */
	bool site_lost;        /* there was no room for more than the cause, so the rest is empty */
	bool left_by_choice;   /* a switch that is a wait or a yield */
	const char *detail;    /* the file of a fault, or the task that preempted */
	uint32_t origin; /* for a migration, plus one: the site of the task's last switch; or 0 */
	pid_t pid;
	uint64_t time_ns; /* CLOCK_MONOTONIC */
	struct engine_registers registers;
	uint64_t code, code_size;                 /* where the program's own text is */
	const char *kernel[ENGINE_KERNEL_FRAMES]; /* functions, innermost first; "" if unknown */
	size_t kernel_depth;
	const void *stack; /* a copy of the user's, from registers.sp */
	size_t stack_size;
	const struct hit_snapshot *snapshot; /* the engine's */
};

/* A word that was needed to unwind a hit's stack. */
struct engine_word {
	enum {
		WORD_ON_STACK,
		WORD_IN_FRAME_POINTER,
		WORD_IN_LINK
	} place;
	uint32_t offset;       /* on the stack, in bytes */
	bool is_frame_pointer; /* otherwise it is a return address */
	uint64_t value;
	uint64_t file_offset; /* of a return address */
};

struct engine_site {
	uint32_t number;
	bool doubtful; /* its process's mappings were unknown, so a later hit may tell more */
};

struct engine_cause_client {
	void *context;
	/* The hit lasts only for the call. */
	struct engine_site (*find_site)(void *context, const struct engine_hit *hit);
	void (*add_hits)(void *context, uint32_t site, uint64_t hits);
};

/* Returns a descriptor, the engine's, that is readable when new classes of hit should not wait. */
int engine_start_causes(struct engine *engine, struct error *error);
/* The same for a run that wants only the sites of a split. */
int engine_start_sites(struct engine *engine, struct error *error);
/* For a CPU that has come online since then. A third thread may call it. */
void engine_add_cpu_to_causes(struct engine *engine, int cpu);

/*
 * Takes the new classes of hit from the kernel, and engine_place_hits() hands them over. In
 * between, the caller can read what processes have mapped.
 */
void engine_take_hits(struct engine *engine);
void engine_place_hits(struct engine *engine, const struct engine_cause_client *client);
/* Hands over the counts since its last call, and frees the room of classes that have gone quiet. */
void engine_count_hits(struct engine *engine, const struct engine_cause_client *client);

/*
 * For find_site(). `words` are all that decide the hit's site, in the order of unwinding. Later
 * hits that agree in these will be one class. Returns how many of them, from the first, are the
 * same in all hits of this class.
 */
size_t engine_route_hit(struct engine *engine, const struct engine_hit *hit,
			const struct engine_word *words, size_t count, bool doubtful);
