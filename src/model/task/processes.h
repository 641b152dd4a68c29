/* What is known of each process beside its counts: who started it, as what, and where. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct model;

/* The texts are untrusted, empty where they are not known, and valid until the model changes. */
struct process {
	int32_t pid, parent; /* the parent is the one that it had when it was first seen, or 0 */
	uint64_t birth_ns, parent_birth_ns; /* as in struct task_sample */
	const char *user;
	const char *cgroup;       /* its path in the unified hierarchy, such as "/system.slice" */
	const char *command_line; /* with spaces between the arguments */
};

/* `birth_ns` may be exact or from /proc. With 0 it finds the last to be born. */
bool processes_find(const struct model *model, int32_t pid, uint64_t birth_ns,
		    struct process *found);
