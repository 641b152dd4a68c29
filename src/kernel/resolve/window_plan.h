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

enum probe_kind {
	PROBE_TRACEPOINTS,
	PROBE_FUNCTION,
	PROBE_USDT,
};

/* One place at which a static probe fires. */
struct window_plan_site {
	uint64_t offset, semaphore; /* in the file; the second is 0 if it has none */
	bool is_end;
};

/* A function, or a pair of static probes or of tracepoints. */
struct window_plan_probe {
	enum probe_kind kind;
	char name[WINDOW_PLAN_NAME_SIZE];   /* of its row */
	char *path;                         /* of its file, or NULL for tracepoints */
	VEC(uint64_t) offsets;              /* in that file, of each function that has the name */
	VEC(struct window_plan_site) sites; /* of both static probes */
	name_list neighbours;      /* the program and libraries that the file is loaded with */
	bool of_glob;              /* so it is left out, not refused, if it cannot be probed */
	uint32_t start_id, end_id; /* the tracepoints */
};

typedef VEC(struct window_plan_probe) window_plan_probe_list;

/* A zeroed one asks for nothing. */
struct window_plan {
	VEC(struct window_plan_syscall) syscalls; /* no number twice */
	bool all_syscalls;
	window_plan_probe_list probes;
	name_list left_out; /* why each function of a glob that has no probe has none */
	name_list regions;  /* globs; a bare `region` is "*" */
};

/* Where func: and usdt: look: the command as execvp() would find it, or else a running process. */
struct window_plan_subject {
	const char *command; /* or NULL */
	pid_t pid;           /* as procfs_thread_with_memory() gives it, or 0 */
};

/* Adds one --in. Needs no privilege, except to read tracefs or another user's process. */
int window_plan_add(struct window_plan *plan, struct machine *machine, const char *text,
		    const struct window_plan_subject *subject, struct error *error);
void window_plan_free(struct window_plan *plan);

/* NULL if it has no probe of that kind. */
const struct window_plan_probe *window_plan_first(const struct window_plan *plan,
						  enum probe_kind kind);

static inline bool window_plan_has_windows(const struct window_plan *plan)
{
	return plan->syscalls.len || plan->probes.len || plan->regions.len;
}
