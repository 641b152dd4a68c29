/*
 * Puts inherited counters on every thread of running processes, exactly once, without stopping
 * them.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "base/error.h"
#include "kernel/perf/ring_set.h"
#include "kernel/perf/target.h"

struct attach_client {
	void *context;
	/* All of a thread's counters or, with -errno, none. */
	int (*open)(void *context, pid_t tid);
	void (*close)(void *context, pid_t tid);
	/*
	 * Whether its counters have seen it run. If NULL, that takes one more descriptor to tell.
	 */
	bool (*has_run)(void *context, pid_t tid);
	size_t files; /* how many descriptors one open() takes */
};

/*
 * Returns 0, or -errno with some threads left open. *settled is false if threads kept being born
 * in ways that left their coverage in doubt until the time allowed ran out.
 */
int attach(const struct target *target, const struct attach_client *client, bool *settled,
	   struct error *error);

/* The same for the writers of a ring set, whose opener adds `writers` of them to a ring. */
int attach_ring_set(const struct target *target, struct ring_set *set, size_t writers,
		    bool *settled, struct error *error);
