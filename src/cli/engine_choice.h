/*
 * Decides what the BPF engine is to do for a command line, and what stands in when there is none.
 */
#pragma once

#include "cli/settings.h"

enum {
	USUAL_SLOWEST = 10
};

/* Whether -G was given, which the engine cannot follow. */
bool engine_choice_has_cgroups(const struct settings *settings);

/* Whether rows for tasks can come from the engine. */
bool engine_choice_can_count_tasks(const struct settings *settings, struct error *error);

/* Resolves the --in options. The target must be known. */
int engine_choice_complete(struct settings *settings, struct error *error);
