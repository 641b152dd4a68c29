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
#include "capture/task_scan.h"
#include "kernel/host/launch.h"

enum request_type {
	REQUEST_STOP,
	REQUEST_TOGGLE,
	REQUEST_REFRESH,
	REQUEST_ADD,
	REQUEST_REMOVE,
	REQUEST_WHY,
	REQUEST_LEAVE, /* the thread returns */
};

struct request {
	enum request_type type;
	uint64_t number;
	struct counter_set *set; /* handed over */
	struct causes *causes;   /* likewise */
};

enum phase {
	PHASE_COUNTING,
	PHASE_ENDING, /* the last reading is taken, and the command has been asked to end */
	PHASE_ENDED,
	PHASE_LEFT,
};

struct collector {
	const struct capture_options *options;
	struct target target;
	struct stream stream;
	struct launch launch;
	struct accumulator accumulator;
	struct gate gate;
	struct control control;
	struct control markers; /* a channel of their own, so that a program never mistakes whose
				   ack it reads */
	struct regions regions;
	struct task_scan *task_scan;
	struct profiler *profiler; /* or NULL */
	struct loop_source *sampling;
	struct loop loop;
	struct loop_source *interval, *refresh, *delay, *deadline, *patrol, *sweep, *pulse;
	uint64_t refresh_ns, scan_due_ns;
	int requests[2];
	int quit_fd;
	size_t watched;   /* attached processes that are still running and have a pidfd */
	id_set patrolled; /* attached tasks that have none */
	enum phase phase;
	enum end_reason reason;
	int last_signal;       /* sent to the command */
	uint64_t signalled_ns; /* when evtop got its first */
	uint64_t intervals;
	struct losses lost, told_lost;
};

/* Sets up the loop. All else must be open. */
int collector_prepare(struct collector *collector, struct error *error);

/* Takes over the counter set. */
void collector_add_set(struct collector *collector, struct counter_set *set, bool on);

/* The thread's function. */
void *collector_run(void *context);
