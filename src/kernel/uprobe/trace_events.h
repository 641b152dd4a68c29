/*
 * Uprobes that are defined in tracefs. Only these can be handed down from a task to its children.
 *
 * A definition puts no breakpoint anywhere: that takes an open descriptor of its event. But it
 * would outlast evtop, so a helper process waits to remove it.
 *
 * Each uprobe is an event of its own. Several could share one, and would close sooner, but whoever
 * removed that event while it was open would make the kernel use memory that it has freed.
 */
#pragma once

#include "kernel/resolve/tracefs.h"
#include "kernel/uprobe/probe_points.h"

struct trace_events {
	struct tracefs tracefs;
	int fd;     /* uprobe_events */
	int helper; /* it starts to remove them when this is closed */
	char system[64];
	unsigned defined;
};

/* Returns false if this user may not define any. Otherwise, close it. */
bool trace_events_open(struct trace_events *events);
/* The helper removes each definition as soon as the last descriptor of its event is closed. */
void trace_events_close(struct trace_events *events);

/* Returns the id of the new event, or -errno. */
int trace_events_define(struct trace_events *events, const struct probe_point *point);
