/* What --prometheus cannot go with, and what it changes about a run. */
#pragma once

#include "cli/settings.h"

/* Before the target is chosen. Both do nothing without the option. */
int prometheus_choice_check(const struct settings *settings, struct error *error);
/* Once the splits are planned. */
int prometheus_choice_complete(struct settings *settings, struct error *error);
