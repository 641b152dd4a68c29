/*
 * Chooses the hardware events that get a counter of their own on every CPU, which the engine needs
 * to count by task and by window. The kernel does not tell how many counters are free, or which
 * event may use which, so this finds out by trying.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "event/event.h"

/* What the chosen events must leave room for. */
struct exact_needs {
	const struct event *sampled; /* one of the events, whose sampler takes a counter; or NULL */
	size_t spare;                /* counters, for events that are not in the list */
	bool turns;                  /* the other events take turns; if not, they are not counted */
};

/* Whether its PMU can run out of counters, and can tell tasks apart. Its parts must follow it. */
bool exact_choice_applies(const struct event *event);

/*
 * The events must have been negotiated. Those that are chosen, and their parts, get the source
 * SOURCE_BPF. The others get a note, and without `turns` the status STATUS_UNSCHEDULED. Returns the
 * size of the largest group that takes turns. The calling thread visits each type of core.
 */
size_t exact_choice_make(event_list *events, const struct exact_needs *needs);
