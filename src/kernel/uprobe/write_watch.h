/*
 * Holds up whoever opens a probed file for writing, until the probes are out. The kernel would go
 * on putting breakpoints at the old offsets, in the middle of the new code's instructions.
 */
#pragma once

#include "base/ids.h"
#include "base/worker.h"

/* A zeroed one watches nothing. */
struct write_watch {
	id_set fds; /* borrowed, and open for reading only */
	void (*before_write)(void *context);
	void *context;
	atomic_bool fired;
	struct worker worker;
};

/*
 * Set the first three members. `before_write` is called at most once, on another thread. A file
 * whose file system has no leases goes unwatched.
 */
int write_watch_start(struct write_watch *watch);
/* A writer that comes from now on is not held up. */
void write_watch_stop(struct write_watch *watch);
