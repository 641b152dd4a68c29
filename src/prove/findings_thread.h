/* Gathers findings for the live view on a thread of its own. No call waits for an experiment. */
#pragma once

#include "explain/evidence.h"
#include "kernel/perf/target.h"
#include "kernel/resolve/resolve.h"

struct findings_thread;

/* Only the caller's thread uses the machine. Copies the target, and writes to the eventfd when
 * there is news. NULL if it cannot start. */
struct findings_thread *findings_thread_start(struct machine *machine, const struct target *target,
					      int changed_fd);
/* Takes NULL too. This one does wait, for the experiment under way. */
void findings_thread_stop(struct findings_thread *thread);

/* Asks for the hooks of all events, once. NULL until they are known; then the thread's own. */
const struct hook_index *findings_thread_hooks(struct findings_thread *thread);

/*
 * Asks for the event's stacks, once; for its match and its callers, which run for as long as the
 * asking goes on; and with `prove` for its experiments, anew. NULL stands for all experiments. Then
 * copies out all that is known so far.
 */
void findings_thread_ask(struct findings_thread *thread, const char *event, bool prove,
			 struct findings *findings);
