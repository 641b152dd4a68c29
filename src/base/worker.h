/* A thread that sleeps until one of its descriptors is readable, and can be told to finish. */
#pragma once

#include <poll.h>
#include <pthread.h>
#include <stdbool.h>

#include "kernel/perf/ring.h"

/* A zeroed one has not started. What it watches is borrowed, and added before it starts. */
struct poller {
	VEC(struct pollfd) watched; /* while it runs, the last is written to make it finish */
	pthread_t thread;
	bool running;
};

void poller_watch(struct poller *poller, int fd);
void poller_watch_rings(struct poller *poller, const struct rings *rings);

/* On failure, false and errno. */
bool poller_start(struct poller *poller, void *(*run)(void *context), void *context);

/* For the thread itself. Returns false once it is to finish. */
bool poller_wait(struct poller *poller, int most_ms);

/* Waits for the thread to return, if it runs, and frees the rest. */
void poller_finish(struct poller *poller);
