/*
 * A PMU has few counters, so an event that the engine counts with one has no other. The engine then
 * supplies what perf's counter would have: the total, the counts by CPU and the whole run's figure.
 */
#pragma once

#include <stdint.h>

#include "capture/count/count_mode.h"
#include "capture/count/counter_set.h"
#include "kernel/engine/engine.h"

/* The events for a run's first counter set. `engine` may be NULL. The caller frees them. */
event_list engine_counts_divide(const struct engine *engine, const event_list *asked,
				const struct target *target, enum count_mode mode);

/* Whether a reading of the totals has to read the engine, which may be NULL. */
bool engine_counts_give_totals(const struct engine *engine, enum count_mode mode);

/*
 * For events that are added to a run that has an engine, which has room for `*spare` counters that
 * take turns. Marks those that it can count, and raises `*spare` to what the rest need.
 */
int engine_counts_claim(event_list *events, const struct target *target, size_t *spare,
			struct error *error);

/*
 * Writes the counts of one of the set's events, which is the engine's event `id` or a part or a
 * split of that, as if a counter had been read at `now_ns`.
 */
void engine_counts_fill(const struct engine *engine, size_t id, struct counter_set *set,
			size_t index, uint64_t now_ns);

/* Gives the event the status and the notes that the state of its counters calls for. */
void engine_counts_judge(const struct engine_total *total, struct event *event);
