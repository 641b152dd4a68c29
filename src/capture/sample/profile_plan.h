/* What a run is asked to sample, and what this machine lets it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "event/event.h"
#include "kernel/perf/target.h"
#include "stream/record.h"

enum {
	SAMPLING_DEFAULT_HZ = 4000
};

#define SAMPLING_HIGHEST_HZ UINT64_MAX /* whatever the kernel allows */

struct profile_spec {
	bool on;
	bool chains;
	bool hooked;  /* the engine runs, so some samples may fall in its hooks */
	bool chosen;  /* the user named the event, so it is switched by that name too */
	size_t event; /* among the run's events; past the last if none will do */
	uint64_t frequency, period; /* at most one is not 0 */
	size_t ring_bytes;          /* of each CPU's ring: a power of two, or 0 to have it chosen */
};

struct profile_plan {
	event_list events; /* ready to open; several where core types differ, none if none can be */
	struct record_sampling record;
	bool finds_hooks; /* samples have the kernel's frames, to tell those that are in a hook */
};

/* Tries the event, and settles for what is permitted. The caller frees plan->events. */
void profile_plan_make(struct profile_plan *plan, const struct profile_spec *spec,
		       const event_list *events, const struct target *target);

/* Adds a sentence to its note. */
void profile_plan_remark(struct profile_plan *plan, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* Gives up on samples, for that reason. */
void profile_plan_refuse(struct profile_plan *plan, const char *cause, const char *remedy);
