/*
 * Puts probe points into as few processes as the kernel allows. A breakpoint lasts only as long as
 * a descriptor that evtop alone holds, so none is left once evtop has gone, however it goes.
 */
#pragma once

#include "kernel/perf/target.h"
#include "kernel/uprobe/trace_events.h"
#include "kernel/uprobe/write_watch.h"

typedef VEC(int) probe_fd_list;

struct probe_set {
	bool defined;  /* in tracefs; if not, through the uprobe PMU, which can do less */
	bool confined; /* to the target and its descendants; if not, every process is probed */
	bool inherited;
	struct trace_events events;
	struct write_watch watch; /* once it has fired, the breakpoints are gone */
	VEC(int) ids;             /* by point: of its trace event */
	/*
	 * By point: the event to which its program is attached. The last close of a uprobe takes
	 * the kernel tens of milliseconds. If the points are `defined`, these hold no breakpoint,
	 * so that wait can be left to a helper.
	 */
	probe_fd_list anchors;
	probe_fd_list links;  /* by point: the caller adds them, and they are closed here */
	probe_fd_list placed; /* the events that do hold the breakpoints */
	probe_fd_list own;    /* likewise, in evtop itself */
};

/* Sets `defined` and `confined`. Close the set afterwards, whatever else happens. */
void probe_set_plan(struct probe_set *set, const struct target *target, bool may_confine);

/* Returns 0 or -errno. */
int probe_set_open(struct probe_set *set, const struct probe_points *points,
		   const struct target *target);
/* Has the probes fire in the calling thread too, until probe_set_leave(). */
void probe_set_join(struct probe_set *set);
void probe_set_leave(struct probe_set *set);

/* Takes the breakpoints out, if that can be done quickly. */
void probe_set_withdraw(struct probe_set *set);
/* Returns when every breakpoint is gone. */
void probe_set_close(struct probe_set *set);
