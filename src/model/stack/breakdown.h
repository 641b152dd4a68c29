/* An event's count, split into causes and their sites. */
#pragma once

#include "base/number.h"
#include "model/model.h"

struct portion {
	enum cause cause;
	uint64_t count;
	const struct cause_site *site; /* borrowed from the model; NULL where there is none */
};

/*
 * Each list is largest first, holds no zeroes and adds up to `total`. A place sums the rows that
 * differ only in their callers, and has the site of the largest.
 */
struct breakdown {
	VEC(struct portion) causes, places, rows;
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

struct caller_portion {
	uint32_t frame; /* 0 if no caller was seen that far out */
	uint64_t count;
};

/* A place's hits, by the innermost caller in which they differ. */
struct caller_split {
	VEC(struct caller_portion) callers; /* largest first; empty if they do not differ */
	struct frame_numbers through;       /* the callers before that one, which all share */
};

/* The caller frees `callers`. */
struct caller_split breakdown_split(const struct breakdown *breakdown, const struct model *model,
				    const struct portion *place);

/* Whether batch outputs give the event's causes. A tracepoint leaves that to its software event. */
bool breakdown_is_reported(const struct model_event *event);

/* "61.0%" of the total. It never rounds a part to nothing or to all. */
struct number breakdown_share(const struct breakdown *breakdown, uint64_t count);
