/* evtop's own process: what it changes about itself, and gives back to a command that it runs. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>

#include "base/ids.h"

/* What evtop was started with. */
struct self_origin {
	sigset_t blocked;
	struct rlimit files;
	bool ignores_children;
};

/*
 * Call before anything is opened. If descriptor 0, 1 or 2 is closed, a file of evtop's would get
 * its number, and messages would land in that file. A command that evtop runs finds it closed.
 */
void self_fill_standard_fds(void);

/*
 * Returns the descriptor under a number above 9, if it can. sh can name only one digit, so those
 * are left for the channel of --gated. Passes -1 through, with its errno.
 */
int self_move_fd_up(int fd);

/* Call before any thread starts. Keeps evtop from wasting address space, which may be limited. */
void self_prepare_memory(void);

/* For a run that stays for long: memory that is freed goes back to the system. */
void self_keep_small(void);

/* The tighter of the limits on evtop's memory. */
struct self_memory_limit {
	char option; /* ulimit's, or 0 if there is no limit */
	unsigned long long kib;
};
struct self_memory_limit self_memory_limit(void);

/*
 * Call before any thread starts. Blocks the signals that are read through a signalfd;
 * SIGPIPE and SIGXFSZ, which then come as errors; and SIGUSR1 and SIGUSR2, which a command may send
 * to its parent or its group. Raises the limit on descriptors as far as allowed.
 */
void self_prepare(struct self_origin *origin);

/* Undoes that, in a child that is about to exec. */
void self_restore(const struct self_origin *origin);

bool self_ignores(int signal);

/* Adds the signals that ask evtop to end. */
void self_add_endings(sigset_t *signals);

/* Of the calling thread. 0 or -errno. */
int self_drop_capabilities(void);

/* In a forked child: takes a name and keeps only the given descriptors. Async-signal-safe. */
void self_become_helper(const char *name, const id_set *kept);
