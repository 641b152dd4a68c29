/* An epoll loop with timers. Of the entries that are ready together, the first added goes first. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"
#include "base/error.h"

struct loop_entry;

typedef void loop_handler(void *context, struct loop_entry *entry);

struct loop_entry {
	int fd;
	bool owned;
	bool timer;
	size_t rank;
	uint64_t expirations; /* of a timer, since its handler last ran */
	loop_handler *handler;
	void *context; /* for the handler; the loop's, unless it is changed */
};

struct loop {
	int fd;
	void *context;
	VEC(struct loop_entry *) entries;
	bool expecting;   /* set by a handler whose entry may well be ready again at once */
	unsigned backoff; /* grows with each poll for such an entry that finds nothing */
	unsigned skipped; /* how many such turns are still to go without a poll */
	int failure;      /* errno of the first entry that could not be added, or 0 */
};

void loop_open(struct loop *loop, void *context);
void loop_close(struct loop *loop);

/* These note a failure in loop->failure, for one check after all are added. */
struct loop_entry *loop_watch(struct loop *loop, int fd, bool owned, loop_handler *handler);
struct loop_entry *loop_timer(struct loop *loop, loop_handler *handler);

/* Fires at `at_ns` on clock_now(), and then every `period_ns` unless that is 0. Both 0 stop it. */
void loop_schedule(const struct loop_entry *timer, uint64_t at_ns, uint64_t period_ns);

/* Changes the epoll events that are waited for. */
void loop_modify(const struct loop *loop, struct loop_entry *entry, uint32_t events);
void loop_forget(const struct loop *loop, const struct loop_entry *entry);

/* Waits once, and runs the handlers of what is ready. */
void loop_turn(struct loop *loop);
