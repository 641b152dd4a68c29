/* The trace's slices: windows, the slowest instances, and the waits inside those. */
#pragma once

#include "report/pass.h"

struct held_window {
	struct record_window *record;
	bool listed; /* it came among the latest, and not only among the slowest */
};

/*
 * Which instances are the slowest is known only at the end, so in a run that keeps any, windows
 * are held back as long as there is room. A zeroed one is empty.
 */
struct trace_slices {
	VEC(struct held_window) held;
	size_t held_bytes, kept_bytes; /* in all, and of what the last release did not write */
	uint64_t released_ns;          /* the latest end of a thread's window that is not held */
	uint64_t only_slow;            /* how many slices were not among the latest */
	uint64_t asides;               /* how many have a track of their own */
	struct intern threads;         /* that have slices: a pid and a tid each */
};

void trace_slices_take(struct trace_slices *slices, struct report *report,
		       const struct record *record);
/* Writes what is held, and the names of the threads. */
void trace_slices_finish(struct trace_slices *slices, struct report *report);
/* Of the windows that cover the whole target. */
void trace_slices_name_tracks(struct report *report);
void trace_slices_free(struct trace_slices *slices);
