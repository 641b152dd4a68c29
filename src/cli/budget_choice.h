/* Has a run measure what its budgets need, and refuses those that it could never judge. */
#pragma once

#include "cli/settings.h"

/* Adds the events that only a budget names. Call it after the defaults have been chosen. */
int budget_choice_add_events(struct settings *settings, struct error *error);

/* Checks their windows, and keeps what names a culprit. The mode of counting must be known. */
int budget_choice_complete(struct settings *settings, struct error *error);
