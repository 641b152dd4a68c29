/* What the programs tell evtop of a process, through a ring. */
#pragma once

#include <linux/types.h>

enum {
	NOTE_ARGUMENTS_MAX = 2048
};

/* Made at a fork, an exec and the exit of the last thread. */
struct process_note {
	__s32 pid, parent;
	__u64 birth_ns, parent_birth_ns;
	__u64 end_ns; /* or 0 */
	__u64 cgroup;
	__u32 uid;
	__u32 size; /* of the arguments; 0 at the end, and if they were not in memory */
	char arguments[];
};
