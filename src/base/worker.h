/* A thread that sleeps until one of its descriptors is readable, and can be told to finish. */
#pragma once

#include <poll.h>
#include <pthread.h>
#include <stdbool.h>

#include "kernel/perf/ring.h"

/* A zeroed one has not started. What it watches is borrowed, and added before it starts. */
struct worker {
	VEC(struct pollfd) watched; /* while it runs, the last is written to make it finish */
	pthread_t thread;
	bool running;
};

void worker_watch(struct worker *worker, int fd);
void worker_watch_rings(struct worker *worker, const struct rings *rings);

/* On failure, false and errno. */
bool worker_start(struct worker *worker, void *(*run)(void *context), void *context);

/* For the thread itself. Returns false once it is to finish. */
bool worker_wait(struct worker *worker, int most_ms);

/* Waits for the thread to return, if it runs, and frees the rest. */
void worker_finish(struct worker *worker);
