/* The record that tells what a process is: who started it, as what, and where. */
#pragma once

#include "stream/record.h"

/* Each includes the NUL. */
enum {
	PROCESS_USER_SIZE = 64,
	PROCESS_CGROUP_SIZE = 1024,
	PROCESS_COMMAND_LINE_SIZE = 2048,
};

/* Ends a command line that was cut. */
#define PROCESS_CUT "..."

enum process_flag {
	PROCESS_EXACT = 1, /* it comes from the engine. Otherwise its times are as /proc has them */
	PROCESS_ENDED = 2, /* at head.time_ns if that is exact, and otherwise before */
};

/*
 * `text` is the user, the path of the cgroup and the command line, each ended by a NUL. All are
 * untrusted. One that is empty stays as it was, and so does the first parent that was told.
 */
struct record_process {
	struct record head;
	int32_t pid, parent;
	uint64_t birth_ns, parent_birth_ns; /* as in struct task_sample */
	int64_t start_ns;                   /* its birth as a time of the run, so maybe negative */
	char text[];
};
