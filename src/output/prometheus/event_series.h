/* The series of each event: its count, its status and its causes. */
#pragma once

#include "output/aggregate.h"
#include "output/prometheus/exposition.h"

struct event_progress {
	uint32_t namesakes;      /* earlier events that have the same name and cgroup */
	VEC(struct count) marks; /* by cell: the reading that `totals` reach up to */
	VEC(uint64_t) totals;    /* by place */
};

/* Zero it and set places.grouping, which must not be by task. */
struct event_series {
	struct aggregate places;
	VEC(struct event_progress) progress; /* by event id */
};

/* The model must have had a reading. */
void event_series_add(struct event_series *events, struct exposition *set,
		      const struct model *model);

/*
 * After event_series_add(): adds some of that event's count, under the event's labels. `first` is
 * a metric that is followed by those of the other dimensions.
 */
void event_series_add_count(const struct event_series *events, struct exposition *set,
			    const struct model *model, size_t id, enum metric_id first,
			    uint64_t number);

void event_series_free(struct event_series *events);
