/* The open perf counters of a list of events, on any number of threads or CPUs. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "event/event.h"
#include "kernel/perf/perf.h"
#include "kernel/perf/target.h"

/* One event's counter in one place. */
struct counter {
	int fd;
	bool level; /* its value may fall */
	struct count last;
	struct count earlier; /* from before its CPU was last offline */
};

/* All the events in one place. */
struct counter_place {
	struct perf_place place;
	size_t slot;
	struct counter *counters; /* by event */
	int *readers;             /* by group: the descriptor that reads it whole, or -1 */
	uint64_t enabled_ns;      /* of all its counters together, at the last reading */
	bool stalled;             /* that did not grow, as when its CPU has been offline */
};

struct group {
	VEC(size_t) members; /* positions in the event list, the leader first */
};

struct counters {
	event_list *events; /* borrowed; a counter that breaks down changes its event's status */
	VEC(struct group) groups;
	VEC(struct counter_place) places;
	bool inherit, only_threads;
	bool on_exec;
	bool held_elsewhere; /* other counters keep these tracepoints open, so closing is quick */
};

/* The events must have been negotiated. */
void counters_init(struct counters *counters, event_list *events, const struct target *target);
void counters_free(struct counters *counters);

/* How many descriptors one place takes. */
size_t counters_place_files(const struct counters *counters);

/* Starts counting in one more place: all of the events or, with -errno, none. */
int counters_open(struct counters *counters, struct perf_place place);

/* A CPU's counters die when it goes offline. This opens new ones, which carry on from the old. */
int counters_reopen(struct counters *counters, int cpu, size_t slot);

/* Closes a thread's places, and so takes the counters away from all that inherited them. */
void counters_close_thread(struct counters *counters, pid_t tid);

/* Whether the thread, or one that inherited from it, has run since it was opened. */
bool counters_have_run(struct counters *counters, pid_t tid);

/* Adds each place's counts since it opened to counts[event * slots + place.slot]. */
void counters_read(struct counters *counters, struct count *counts, size_t slots);

/* Stops an event that nobody looks at any more, unless others depend on it. */
void counters_stop(const struct counters *counters, size_t event);

/* Gives a pinned event that found no hardware counter its status and note. */
void counters_mark_crowded_out(struct event *event);
