/* The keys of --by that an event or syscalls have. */
#pragma once

#include "event/event.h"
#include "event/split_key.h"
#include "kernel/resolve/resolve.h"

/* Both append to a list that the caller frees, also after a failure. */
int split_keys_of_event(struct machine *machine, const struct event_info *event,
			split_key_list *keys, struct error *error);
void split_keys_of_syscalls(split_key_list *keys);
