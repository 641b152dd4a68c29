/* What the --in options ask for, resolved against this machine. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/file.h"
#include "kernel/resolve/resolve.h"

enum {
	WINDOW_PLAN_NAME_SIZE = 128,
	WINDOW_PLAN_PROBES_MAX = 16,
	WINDOW_PLAN_SYSCALLS = 512, /* `syscall:*` is every number below this */
};

struct window_plan_syscall {
	uint32_t number;
	char name[48];
};

/* A function, or a pair of tracepoints. */
struct window_plan_probe {
	char name[WINDOW_PLAN_NAME_SIZE]; /* of its row */
	char *path;                       /* the function's file, or NULL for tracepoints */
	VEC(uint64_t) offsets;            /* in that file, of each function that has the name */
	name_list neighbours;      /* the program and libraries that the file is loaded with */
	uint32_t start_id, end_id; /* the tracepoints */
};

/* A zeroed one asks for nothing. */
struct window_plan {
	VEC(struct window_plan_syscall) syscalls; /* no number twice */
	bool all_syscalls;
	VEC(struct window_plan_probe) probes;
	name_list regions; /* globs; a bare `region` is "*" */
};

/* Where `func:NAME` looks: the command as execvp() would find it, or else a running process. */
struct window_plan_subject {
	const char *command; /* or NULL */
	pid_t pid;           /* or 0 */
};

/* Adds one --in. Needs no privilege, except to read tracefs or another user's process. */
int window_plan_add(struct window_plan *plan, struct machine *machine, const char *text,
		    const struct window_plan_subject *subject, struct error *error);
void window_plan_free(struct window_plan *plan);

static inline bool window_plan_has_windows(const struct window_plan *plan)
{
	return plan->syscalls.len || plan->probes.len || plan->regions.len;
}
