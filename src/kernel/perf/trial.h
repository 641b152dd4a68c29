/* A question to the kernel about some events, its answer, and the code that asks the real one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "event/event.h"

struct trial {
	const struct event *events; /* neighbours with the same `group` form one, in that order */
	size_t count;
	int cpu;  /* all that runs on this CPU, or with -1 the caller's own task */
	bool run; /* also start the groups in order, each pinned, and see whether the last runs */
};

struct trial_answer {
	size_t opened;    /* how many did, from the first on */
	int code;         /* -errno for the one after those, or 0 if all opened */
	bool crowded_out; /* pinned events that came before it left the last group no room */
};

typedef struct trial_answer trial_function(void *context, const struct trial *trial);

/*
 * The counters of events that were tried alone. Close them after the real ones are open: closing an
 * event's last counter takes its hook out of the kernel, which is slow.
 */
struct negotiation {
	VEC(int) fds;
	bool tracepoints;
};

/* Its context is a struct negotiation. */
struct trial_answer trial_ask_kernel(void *context, const struct trial *trial);
