/* Runs a command, holding it before its exec so that counters can be opened on it. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/file.h"
#include "base/ids.h"
#include "kernel/host/self.h"
#include "kernel/host/user.h"

struct launch_plan {
	char *const *argv;
	const struct self_origin *origin;
	const struct user *user; /* or NULL for evtop's own */
	name_list environment;   /* NAME=VALUE, added to evtop's own */
	id_set passed;           /* descriptors that stay open in the command */
	/* Unless -1, this file stands in for the terminal, which the command is kept away from. */
	int output_fd;
	bool unattended; /* that file takes all of its output, and it has no input */
};

struct launch {
	pid_t pid; /* 0 when there is no command */
	int link;  /* to the held child */
	const struct user *user;
	bool own_group;
	bool reaped;
	int status; /* once reaped */
	struct rusage usage;
};

int launch_prepare(struct launch *launch, const struct launch_plan *plan, struct error *error);

/* Lets it exec. Fails with the exec's own error. */
int launch_release(struct launch *launch, const char *name, struct error *error);

/* Ends a command that was never released. */
void launch_cancel(struct launch *launch);

/* Collects its status without waiting; true once it has ended. */
bool launch_reap(struct launch *launch);

void launch_signal(const struct launch *launch, int signal);

/* The command that has been released and not yet reaped, or 0. Any thread may ask. */
pid_t launch_running(void);

/* The program that a command will execute. */
struct launch_program {
	char path[PATH_MAX]; /* of the program, or empty if none is found */
	bool escapes_perf;   /* the kernel takes its counters away, as from a setuid program */
};

/* Looks with the rights of `user`, if not NULL. Fails only if evtop cannot become that user. */
int launch_find_program(struct launch_program *program, const char *name, const struct user *user,
			struct error *error);
