/* Where a number comes from when perf will not give it, and what that source leaves out. */
#pragma once

#include "event/event.h"
#include "kernel/perf/target.h"

/* What the fallback sources count. */
enum figure {
	FIGURE_CPU_NS = 1 << 0,
	FIGURE_VOLUNTARY = 1 << 1,
	FIGURE_PREEMPTED = 1 << 2,
	FIGURE_MINOR_FAULTS = 1 << 3,
	FIGURE_MAJOR_FAULTS = 1 << 4,
	FIGURE_MIGRATIONS = 1 << 5,
};

enum {
	FIGURES = 6
};

/* Indexed by the number of the figure's bit; the first five are as in enum task_figure. */
struct figures {
	uint64_t of[FIGURES];
};

/*
 * Gives denied events another source where there is one. Switches from such a source get two
 * ROLE_SHARE events, voluntary and preempted, at the end of the list.
 */
void fallback_choose(event_list *events, const struct target *target);

/* The sum of the figures that make up the event. */
uint64_t fallback_value(const struct event *event, const struct figures *figures);

/* The figures that the events need from that source; 0 if it is not used. */
unsigned fallback_needs(const event_list *events, enum event_source source);
