/* The options of `evtop explain`, nearly all of which concern its experiments. */
#pragma once

#include "cli/parser.h"
#include "kernel/resolve/resolve.h"

struct explain_request {
	const char *events;     /* or NULL */
	uint64_t watch_ns;      /* for its callers; 0 for the usual time */
	const char *experiment; /* a name, or NULL */
	bool prove, predict, program, list;
};

extern const struct option_table experiments_options;

bool experiments_wanted(const struct explain_request *request);
/* `events` are those of the request. Returns 1 if a prediction failed. */
int experiments_run(const struct explain_request *request, struct machine *machine,
		    const event_list *events, struct error *error);
