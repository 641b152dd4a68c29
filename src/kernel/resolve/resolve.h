/* Turns what the user typed after -e into events that this machine can be asked for. */
#pragma once

#include "base/error.h"
#include "base/file.h"
#include "event/catalog.h"
#include "event/event.h"

/* What is known of one machine's events. It loads tracefs and sysfs only when first needed. */
struct machine;

/* `root` stands before /sys and /proc: "" for this machine, or a folder that describes another. */
struct machine *machine_new(const char *root);
void machine_free(struct machine *machine);

/*
 * Appends the events of one list, such as "{cycles,instructions}:u,sched:*". On failure nothing is
 * appended. An event that may exist but cannot be looked up here, such as a tracepoint without
 * access to tracefs, is appended with the status and note that say why.
 * A ROLE_PART event follows its parent, and info.parent is that parent's position in `events`.
 */
int resolve_events(struct machine *machine, const char *list, event_list *events,
		   struct error *error);

/* The same for --pfm-events, where every name and modifier means what it does to libpfm. */
int resolve_pfm_events(struct machine *machine, const char *list, event_list *events,
		       struct error *error);

/* Free it with tracepoint_format_free(). */
int resolve_tracepoint_format(struct machine *machine, const char *name,
			      struct tracepoint_format *format, struct error *error);

/* The events in tracefs that are not compiled-in tracepoints: ftrace's own, and users' probes. */
name_list resolve_dynamic_tracepoints(struct machine *machine);

/* Every event but the vendor's that has a name here. Each status is STATUS_COUNTED: nothing is
 * opened. */
void resolve_catalog(struct machine *machine, struct catalog *catalog);
