/* What a run is asked to sample, and what this machine lets it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "event/event.h"
#include "kernel/perf/target.h"
#include "stream/record.h"

enum {
	SAMPLING_DEFAULT_HZ = 4000,
	SAMPLE_RAW_BYTES_MAX =
		8200, /* the kernel's limit on a raw record, with its size and padding */
};

#define SAMPLING_HIGHEST_HZ UINT64_MAX /* whatever the kernel allows */

struct profile_spec {
	bool on;
	bool chains;
	bool by_frame_pointers; /* rather than by unwinding */
	bool hooked;            /* the engine runs, so some samples may fall in its hooks */
	bool has_counter; /* one was left for `event`, which need not join those that take turns */
	bool chosen;      /* the user named the event, so it is switched by that name too */
	bool all;         /* the events after `event` are sampled too */
	size_t event;     /* among the run's events; past the last if none will do */
	uint64_t frequency, period; /* at most one is not 0 */
	size_t ring_bytes;          /* of each CPU's ring: a power of two, or 0 to have it chosen */
	uint32_t stack_bytes;       /* to copy for unwinding, or 0 to have it chosen */
};

struct planned_event {
	size_t id;                     /* among the run's events */
	event_list parts;              /* ready to open; several where core types differ */
	struct record_sampling record; /* but for its note */
	bool finds_hooks; /* samples have the kernel's frames, to tell those that are in a hook */
	bool has_fields;  /* they have a tracepoint's raw record */
};

struct profile_plan {
	VEC(struct planned_event) sampled; /* empty if nothing can be */
	enum {
		CALLERS_NONE,
		CALLERS_BY_FRAME_POINTERS,
		CALLERS_BY_UNWINDING
	} callers;
	size_t kernel_depth;     /* the most addresses that the kernel puts in a chain */
	size_t asked_ring_bytes; /* these two are as in the spec */
	uint32_t asked_stack_bytes;
	char note[EVENT_NOTE_SIZE];
};

/* Tries the events, and settles for what is permitted. */
void profile_plan_make(struct profile_plan *plan, const struct profile_spec *spec,
		       const event_list *events, const struct target *target);
void profile_plan_free(struct profile_plan *plan);

/* How large each CPU's ring should be. */
size_t profile_plan_ring_bytes(const struct profile_plan *plan, size_t cpus);

/* Completes the events, now that the rings have turned out so large. */
int profile_plan_fit(struct profile_plan *plan, size_t ring_bytes, struct error *error);

/* Adds a sentence to its note, unless that has it. */
void profile_plan_remark(struct profile_plan *plan, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Gives up on samples, for that reason. */
void profile_plan_refuse(struct profile_plan *plan, const char *cause, const char *remedy);
