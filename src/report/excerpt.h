/*
 * The counts and windows of the part of a run that is in focus. It shows no figure that is true
 * only of the whole run, but the reason why there is none. A zeroed one is empty.
 */
#pragma once

#include "output/text_table.h"
#include "report/pass.h"

struct process_count {
	uint64_t value;
	bool kept; /* the event has task counts of its own */
};

/* What had been counted at one reading. */
struct excerpt_mark {
	uint64_t time_ns;
	VEC(struct count) counts;          /* by cell */
	VEC(struct process_count) process; /* by event id */
};

struct excerpt {
	struct model part; /* only the windows and the samples */
	struct excerpt_mark now, first, last;
	bool has_first, has_process;
};

void excerpt_take(struct excerpt *excerpt, const struct report *report,
		  const struct record *record);
void excerpt_write(const struct excerpt *excerpt, const struct report *report,
		   struct text_table *table);
void excerpt_free(struct excerpt *excerpt);
