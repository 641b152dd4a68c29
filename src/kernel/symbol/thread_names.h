/* The names of threads, from perf's side records in order of time, or else from /proc. */
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include "event/task.h"

enum {
	COMMS_CACHED = 16384
};

/* A zeroed one is empty. */
struct comms {
	struct comm {
		pid_t tid;
		char text[TASK_COMM_SIZE];
	} cache[COMMS_CACHED];
};

/* Takes PERF_RECORD_COMM and PERF_RECORD_FORK, and ignores the rest. */
void comms_note(struct comms *comms, const struct perf_event_header *record);

/* Empty if unknown. Valid until the next call. */
const char *comms_find(struct comms *comms, pid_t tid);
