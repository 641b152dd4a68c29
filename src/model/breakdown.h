/* An event's count, split into causes and their sites. */
#pragma once

#include "base/number.h"
#include "model/model.h"

struct portion {
	enum cause cause;
	uint64_t count;
	const struct cause_site *site; /* borrowed from the model; NULL where there is none */
};

/* Both lists are largest first, hold no zeroes and add up to `total`. */
struct breakdown {
	VEC(struct portion) causes, rows;
	const struct names *names; /* of the causes; the model's */
	enum subject subject;
	uint64_t total;
	uint64_t since_ns;
	bool aligned; /* it covers the same time as the count; otherwise `total` is what was seen */
	uint64_t excess; /* of an aligned one: by how much `total` is above the count */
};

/* SUBJECTS for an event that has no causes. */
enum subject breakdown_subject(const struct event_info *info);

/* NULL if causes can explain the event, and otherwise a sentence that says why they cannot. */
const char *breakdown_obstacle(const struct model *model, const struct model_event *event);

/*
 * Leaves out what `baseline`, an earlier copy of the model or NULL, holds. Returns false if causes
 * were not asked for or there is an obstacle, and then there is nothing to free.
 */
bool breakdown_make(struct breakdown *breakdown, const struct model *model,
		    const struct model *baseline, const struct model_event *event);
void breakdown_free(struct breakdown *breakdown);

/* Whether batch outputs give the event's causes. A tracepoint leaves that to its software event. */
bool breakdown_is_reported(const struct model_event *event);

/* "61.0%" of the total. It never rounds a part to nothing or to all. */
struct number breakdown_share(const struct breakdown *breakdown, uint64_t count);
