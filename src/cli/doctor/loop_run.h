/* One run of `evtop stat` on the known loop, in a process of its own, as a user would start it. */
#pragma once

#include <json.h>
#include <stdint.h>

#include "base/error.h"

struct loop_run {
	const char *option; /* one word that says how to count, such as --gated */
	const char *events;
	int cpu;
	uint64_t millions;       /* of turns */
	const char *loop_option; /* the word for known-loop that goes with it, or NULL */
};

/* Returns its export, which the caller puts, or NULL with what evtop said. */
json_object *loop_run_export(const struct loop_run *run, struct error *error);
