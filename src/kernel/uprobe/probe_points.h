/*
 * Chooses the instructions to probe for a plan's functions: their entries and exits, and the places
 * at which a program unwinds or changes its stack. The sites of its static probes join them.
 */
#pragma once

#include "kernel/resolve/window_plan.h"
#include "kernel/uprobe/code_file.h"
#include "kernel/uprobe/roles.h"

enum {
	PROBE_POINTS_MAX = 1024
};

struct probe_point {
	int fd;             /* its file's */
	uint64_t offset;    /* in that */
	uint64_t semaphore; /* likewise, or 0: the kernel raises it wherever the breakpoint is */
	struct roles roles;
};

/* What cannot be seen of a function. */
struct probe_gaps {
	bool jumps_away;
	bool incomplete;
	char callee[64]; /* one that it jumps away to, if that has a name; untrusted */
};

/* A zeroed one is empty. */
struct probe_points {
	VEC(struct probe_point) points;
	bool suspends; /* some point does */
	struct probe_gaps gaps[ROLES_FUNCTIONS];
	name_list left_out; /* as in the plan */
	VEC(struct code_file *) files;
};

/*
 * Unless the probes will be `confined` to the target, a tail call to free() or its like is not
 * followed: that would slow down every process on the machine.
 */
int probe_points_find(struct probe_points *points, const struct window_plan *plan, bool confined,
		      struct error *error);
/* The point at that place, which is added if it is new. The next call may move it. */
struct probe_point *probe_points_at(struct probe_points *points, int fd, uint64_t offset);
void probe_points_free(struct probe_points *points);
