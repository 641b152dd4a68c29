/* Whom to count, and how finely. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/ids.h"
#include "event/task.h"

enum target_ids_kind {
	IDS_HELD,      /* ids: one process that is held before its exec, from which on it counts */
	IDS_PROCESSES, /* ids: running processes, with all their threads */
	IDS_TREE,      /* the same, and the children that they already have */
	IDS_THREADS,   /* ids: running threads */
	IDS_CPUS,      /* ids: CPUs, whatever runs there */
};

enum target_detail {
	DETAIL_TOTAL,  /* one slot */
	DETAIL_CPU,    /* a slot for each CPU, in ascending order */
	DETAIL_THREAD, /* a slot for each thread that exists at the start, in ascending order */
};

struct target {
	enum target_ids_kind ids_kind;
	enum target_detail detail; /* always DETAIL_CPU for IDS_CPUS */
	id_set ids;
	uint64_t
		named_ns; /* on clock_since_boot(), or 0: a task born later has only reused an id */
	bool inherit;     /* threads and children born later count too */
	bool best_effort; /* leave out tasks that may not be watched, rather than fail */
	bool only_own;    /* all of the user's processes, those that start later too, from /proc */
	struct task_match match; /* of all those, only the processes that match */
};
