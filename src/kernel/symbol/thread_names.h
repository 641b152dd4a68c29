/* The names of threads, from perf's side records in order of time, or else from /proc. */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>
#include <sys/types.h>

#include "event/task.h"

enum {
	THREAD_NAMES_CACHED = 16384
};

/* A zeroed one is empty. */
struct thread_names {
	struct comm {
		pid_t tid;
		char text[TASK_COMM_SIZE];
	} cache[THREAD_NAMES_CACHED];
};

/* Takes PERF_RECORD_COMM and PERF_RECORD_FORK, and ignores the rest. */
void thread_names_note(struct thread_names *thread_names, const struct perf_event_header *record);

/* Of the thread that had the id at that clock_now(). Empty if unknown. Valid until the next call.
 */
const char *thread_names_find(struct thread_names *thread_names, pid_t tid, uint64_t time_ns);
