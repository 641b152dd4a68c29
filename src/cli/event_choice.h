/* Which events a command line selects: the defaults, and what --filter and -G do to them. */
#pragma once

#include "cli/settings.h"

/* Applies to the events of the list's last item. */
int event_choice_filter(event_list *events, const char *filter, struct error *error);

/* Deals a comma-separated list to the events that -G has not yet dealt with. */
int event_choice_cgroups(struct settings *settings, const char *list, struct error *error);

/* Adds the default events if there are none, and those of -d and --topdown. The target must be
 * known. */
int event_choice_complete(struct settings *settings, struct error *error);

/* After the kernel has rejected a filter: suggests a field, or lists them. */
void event_choice_advise_filter(const struct settings *settings, struct error *error);
