/* Runs two commands in turn. A round is one run of each. */
#pragma once

#include "cli/settings.h"
#include "compare/observations.h"

struct rounds {
	struct settings *settings[RUN_SIDES]; /* complete */
	const char *const *labels, *const *commands;
	uint64_t warmups;
	uint64_t count; /* 0 for as many as time allows */
	bool shows_progress;
	bool interrupted; /* set by rounds_run() */
};

/*
 * Call before any thread starts. Returns 0, -errno, or the exit status of a command that failed,
 * which has then been told with its output.
 */
int rounds_run(struct rounds *rounds, struct observations *table, struct error *error);
