/*
 * The one thread that owns the counters during a run. It serves the control channel first, does
 * no stdio and never waits for a consumer, so nothing downstream delays an ack or a tick.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/loop.h"
#include "capture/capture.h"
#include "capture/control/control.h"
#include "kernel/host/cpu_watch.h"
#include "kernel/host/launch.h"
#include "stream/source.h"

enum request_type {
	REQUEST_STOP,
	REQUEST_TOGGLE,
	REQUEST_REFRESH,
	REQUEST_ADD,
	REQUEST_REMOVE,
	REQUEST_SOURCE,
	REQUEST_END_SPLIT,
	REQUEST_LEAVE, /* the thread returns */
};

struct request {
	enum request_type type;
	uint64_t number;
	struct counter_set *set; /* handed over */
	struct source *source;   /* likewise */
};

enum phase {
	PHASE_COUNTING,
	PHASE_WAITING, /* the last reading is taken for want of memory, and the command runs on */
	PHASE_ENDING,  /* the last reading is taken, and the command has been asked to end */
	PHASE_ENDED,
	PHASE_LEFT,
};

struct collector {
	const struct capture_options *options;
	struct target target;
	struct stream stream;
	struct stream_tally tally;
	struct launch launch;
	struct accumulator accumulator;
	struct gate gate;
	struct control control;
	/* Markers have their own channel, so that a program never reads another's ack. */
	struct control markers;
	struct regions regions;
	struct source *sources; /* the first of a list */
	struct cpu_watch cpu_watch;
	struct loop loop;
	struct loop_entry *interval, *refresh, *delay, *deadline, *exit_poll, *extra_reading;
	uint64_t refresh_ns;
	int requests[2];
	int quit_fd;
	size_t watched; /* attached processes that are still running and have a pidfd */
	id_set polled;  /* attached tasks that have none */
	enum phase phase;
	enum end_reason reason;
	bool cut_short;        /* it has been in PHASE_WAITING */
	int last_signal;       /* sent to the command */
	uint64_t signalled_ns; /* when evtop got its first */
	uint64_t intervals;
	uint64_t missed_intervals;
};

/* Sets up the loop. The channels and the engine must be open. */
int collector_prepare(struct collector *collector, struct error *error);

/* Fails if anything could not be added to the loop. */
int collector_check_loop(const struct collector *collector, struct error *error);

/* Takes over the counter set. */
void collector_add_set(struct collector *collector, struct counter_set *set, bool on);

/* The thread's function. */
void *collector_run(void *context);
