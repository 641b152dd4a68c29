/*
 * Tries events before a run: gives each its status and note, settles for what is permitted, and
 * puts them in groups that the kernel accepts, so that one read serves many.
 */
#pragma once

#include "base/error.h"
#include "event/catalog.h"
#include "event/event.h"
#include "kernel/perf/target.h"
#include "kernel/resolve/resolve.h"

/*
 * The trial counters. Close them after the real ones are open: closing an event's last counter
 * takes its hook out of the kernel, which is slow.
 */
struct negotiation {
	VEC(int) fds;
	bool tracepoints;
};

/* Fails for what the user must mend, such as a bad filter, never for a missing event. */
int negotiate_events(struct negotiation *negotiation, event_list *events,
		     const struct target *target, struct error *error);

/* Says that the kernel rejected its filter. Returns -EBADMSG. */
int negotiate_refuse_filter(const struct event *event, struct error *error);

/* `last` says that no real counter holds the same events. */
void negotiate_close(struct negotiation *negotiation, bool last);

/* Whether the caller may count whole CPUs; if not, says why. */
int negotiate_cpu_wide(struct error *error);

/* resolve_catalog(), with the status that each event would get. */
void negotiate_catalog(struct machine *machine, struct catalog *catalog);
