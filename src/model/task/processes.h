/* What is known of each process beside its counts: who started it, as what, and where. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/intern.h"
#include "model/task/task_counts.h"
#include "stream/process_record.h"

/* Past these, the oldest of the processes that have ended are forgotten, or lose their texts. */
enum {
	PROCESSES_KEPT = TASK_COUNT_ROWS_MAX,
	PROCESS_TEXT_BYTES_KEPT = 16 << 20,
};

struct model;

/* The texts are untrusted, empty where they are not known, and valid until the model changes. */
struct process {
	int32_t pid, parent; /* the parent is the one that it had when it was first seen, or 0 */
	uint64_t birth_ns, parent_birth_ns; /* as in struct task_sample */
	const char *user;
	const char *cgroup; /* its path in the unified hierarchy, such as "/system.slice" */
	const char
		*command_line; /* with spaces between the arguments; PROCESS_CUT ends a cut one */
	int64_t start_ns;      /* into the run; negative if it was there before */
	uint64_t end_ns;       /* 0 unless the engine saw it end */
	bool ended;
};

struct process_row;

/* A zeroed one is empty. */
struct process_table {
	VEC(struct process_row) rows; /* in order of appearance */
	struct intern keys;           /* each is a pid and a birth */
	VEC(uint32_t) positions;      /* by key */
	struct intern texts;
	size_t compacted_bytes; /* of the texts, when those that no row uses were last dropped */
};

/* `birth_ns` may be exact or from /proc. With 0 it finds the last to be born. */
bool processes_find(const struct model *model, int32_t pid, uint64_t birth_ns,
		    struct process *found);

/* Where the first argument that names a script or a source file starts, or NULL. */
const char *process_source_file(const char *command_line);

/* Gives a table that was copied by assignment its own memory. */
void processes_unshare(struct process_table *table);
void processes_free(struct process_table *table);
