/* Binds --by and --sum to the -e or --in before them, and resolves them into plans. */
#pragma once

#include "cli/settings.h"

/* These note that an -e has added its events, or that an --in was given. */
void split_choice_follow_events(struct settings *settings, const char *text);
void split_choice_follow_window(struct settings *settings, const char *text);

int split_choice_by(struct settings *settings, const char *keys, struct error *error);
int split_choice_sum(struct settings *settings, const char *field, struct error *error);

/* Fills in settings->capture.splits. The events and the windows must be complete. */
int split_choice_complete(struct settings *settings, struct error *error);
