/*
 * Decides what the BPF engine is to do for a command line, and what stands in when there is none.
 */
#pragma once

#include "cli/settings.h"

/* Whether rows for tasks can come from the engine. */
bool narrowing_can_tally(const struct settings *settings, struct error *error);

/* Resolves the --in options. The target must be known. */
int narrowing_complete(struct settings *settings, struct error *error);
