/* What to say of an item that names no event. Each describes the error and returns -errno. */
#pragma once

#include "kernel/resolve/machine.h"

int unknown_event_refuse_name(struct machine *machine, const struct parsed_event *parsed,
			      struct error *error);
int unknown_event_refuse_tracepoint(struct machine *machine, const struct parsed_event *parsed,
				    struct error *error);
/* For one that the parser found `overlong`. */
int unknown_event_refuse_overlong(struct machine *machine, const struct parsed_event *parsed,
				  struct error *error);
