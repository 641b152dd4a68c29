/* A process that holds some of evtop's descriptors, and finishes a job that evtop leaves undone. */
#pragma once

#include <stddef.h>

/*
 * Returns a descriptor, or -errno. When that is closed, as by evtop's death, the helper calls
 * `finish` and exits. `finish` must be async-signal-safe.
 */
int helper_start(const char *name, const int *fds, size_t count, void (*finish)(void *context),
		 void *context);
