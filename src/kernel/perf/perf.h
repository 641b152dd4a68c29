/* The perf_event_open system call. Descriptors are close-on-exec, and the caller closes them. */
#pragma once

#include <linux/perf_event.h>
#include <stddef.h>
#include <sys/types.h>

#include "event/event.h"

/* Whom a counter follows: a task on any CPU, any task on a CPU, or a task on a CPU. */
struct perf_place {
	pid_t tid; /* 0 for the caller, -1 for any */
	int cpu;   /* -1 for any */
};

/* Returns a descriptor or -errno. `leader` is a descriptor or -1. */
int perf_open(const struct perf_event_attr *attr, struct perf_place place, int leader);

/* The same for a whole event: `attr` is its own with changes, and its cgroup and filter apply. */
int perf_open_event(const struct event *event, const struct perf_event_attr *attr,
		    struct perf_place place, int leader);

/* An event that counts nothing and that any user of perf may open. */
struct perf_event_attr perf_dummy(void);

/*
 * Closes descriptors, in order, without making the caller wait. The last close of each tracepoint
 * sleeps for tens of milliseconds, so a short-lived process is left to do that.
 */
void perf_close_in_background(int *fds, size_t count);
