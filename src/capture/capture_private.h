/* The inside of a capture, which capture.c opens and ends, and capture_requests.c changes. */
#pragma once

#include <pthread.h>
#include <semaphore.h>

#include "capture/capture.h"
#include "capture/collector.h"

struct capture {
	struct collector collector;
	event_list events; /* as they were asked for, by id; the adding thread's */
	/* The thread exists before the command does, and waits to hear whether that runs. */
	pthread_t thread;
	sem_t decided;
	bool has_thread;
	bool started;
	bool asked_why;
	size_t spare_counters; /* that added events must leave for turns and samples */
	VEC(struct split_plan *) late_splits;
};

/* On success, the events have the next ids. */
int capture_open_set(struct capture *capture, const event_list *events, const struct target *target,
		     struct counter_set **set, struct error *error);

/* The collector takes over what the request holds. */
void capture_post(const struct capture *capture, struct request request);
