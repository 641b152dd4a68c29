/* The options of `evtop explain`, which all concern its experiments. */
#pragma once

#include "cli/parser.h"
#include "kernel/resolve/resolve.h"

struct explain_request {
	const char *events; /* or NULL */
	bool prove;
};

extern const struct option_table experiments_options;

bool experiments_wanted(const struct explain_request *request);
/* `events` are those of the request. Returns 1 if a prediction failed. */
int experiments_run(const struct explain_request *request, struct machine *machine,
		    const event_list *events, struct error *error);
