/*
 * A background thread. It sleeps until it is woken, one of its descriptors is readable or its time
 * is up, and it can be told to finish.
 */
#pragma once

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/error.h"

#define WORKER_FOREVER ((uint64_t)INT64_MAX)
/* The usual deadline for worker_finish(). */
#define WORKER_DEADLINE_NS (5 * NS_PER_S)

enum worker_state {
	WORKER_IDLE,
	WORKER_RUNNING,
	WORKER_ABANDONED,
};

/* A zeroed one is idle. */
struct worker {
	VEC(struct pollfd) watched; /* while it runs, the last is the eventfd that wakes it */
	const char *name;
	void (*run)(void *context);
	void *context;
	pthread_t thread;
	_Atomic enum worker_state state;
	atomic_bool finishing;
};

/* Borrows the descriptor. Call it before the start. */
void worker_watch(struct worker *worker, int fd);

/* `name` is the thread's, of at most 15 characters. */
int worker_start(struct worker *worker, const char *name, void (*run)(void *context), void *context,
		 struct error *error);

/* Ends the thread's present wait, or else its next. Never waits. */
void worker_wake(const struct worker *worker);

/* For the thread itself. Returns false, at once, if it is to finish. */
bool worker_wait(struct worker *worker, uint64_t most_ns);

/*
 * Tells the thread to finish, and waits for as long as it works. One that goes `deadline_ns`
 * without running, as on a stalled file system, is abandoned, and this and any later call return
 * false.
 *
 * An abandoned thread never runs its own code again, so what it borrowed may be freed. What it
 * owns, this struct included, must be left as it is: that may be half changed, and the system call
 * that is stuck may still write to it.
 */
bool worker_finish(struct worker *worker, uint64_t deadline_ns);
