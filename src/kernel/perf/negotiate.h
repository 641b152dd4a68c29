/*
 * Has plan.h try events on this machine before a run: each gets its status and note, settles for
 * what is permitted, and joins a group that the kernel accepts, so that one read serves many.
 */
#pragma once

#include "base/error.h"
#include "event/catalog.h"
#include "event/event.h"
#include "kernel/perf/target.h"
#include "kernel/perf/trial.h"
#include "kernel/resolve/resolve.h"

/* Fails for what the user must mend, such as a bad filter, never for a missing event. */
int negotiate_events(struct negotiation *negotiation, event_list *events,
		     const struct target *target, struct error *error);
/* The same for events that are to be sampled. Each keeps as much of its precision as is granted. */
int negotiate_sampling(struct negotiation *negotiation, event_list *events,
		       const struct target *target, struct error *error);

/* Says that the kernel rejected its filter. Returns -EBADMSG. */
int negotiate_refuse_filter(const struct event *event, struct error *error);

/* `last` says that no real counter holds the same events. */
void negotiate_close(struct negotiation *negotiation, bool last);

/* Whether the caller may count whole CPUs; if not, says why. */
int negotiate_cpu_wide(struct error *error);

/* resolve_catalog() and perhaps the vendor's events, with the status that each would get. */
void negotiate_catalog(struct machine *machine, bool with_vendor, struct catalog *catalog);
