/* An epoll loop with timers. Of the sources that are ready together, the first added goes first. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"
#include "base/error.h"

struct loop_source;

typedef void loop_handler(void *context, struct loop_source *source);

struct loop_source {
	int fd;
	bool owned;
	bool timer;
	size_t rank;
	uint64_t expirations; /* of a timer, since its handler last ran */
	loop_handler *handler;
};

struct loop {
	int fd;
	void *context;
	VEC(struct loop_source *) sources;
	bool expecting;    /* set by a handler whose source may well be ready again at once */
	unsigned patience; /* how many such turns to sleep through after the next vain poll */
	unsigned resting;  /* how many of those are left */
	int failure;       /* errno of the first source that could not be added, or 0 */
};

void loop_open(struct loop *loop, void *context);
void loop_close(struct loop *loop);

/* These note a failure in loop->failure, for one check after all are added. */
struct loop_source *loop_watch(struct loop *loop, int fd, bool owned, loop_handler *handler);
struct loop_source *loop_timer(struct loop *loop, loop_handler *handler);

/* Fires at `at_ns` on clock_now(), and then every `period_ns` unless that is 0. Both 0 stop it. */
void loop_schedule(const struct loop_source *timer, uint64_t at_ns, uint64_t period_ns);

/* Changes the epoll events that are waited for. */
void loop_modify(const struct loop *loop, struct loop_source *source, uint32_t events);
void loop_forget(const struct loop *loop, const struct loop_source *source);

/* Waits once, and runs the handlers of what is ready. */
void loop_turn(struct loop *loop);
