/* Whom to count, and how finely. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/compat.h"
#include "base/error.h"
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
	bool matched_once;       /* the ids are those that met a match at the start */
};

#define TARGET_MATCHED_ONCE_NOTE "without BPF, only the processes that matched at the start count"

/* Only some of its processes count, and which ones changes during the run. */
static inline bool target_is_filtered(const struct target *target)
{
	return target->match.command[0] || target->match.cgroup[0];
}

/* Of the tasks that are born later, threads count and child processes do not. */
static inline bool target_leaves_children(const struct target *target)
{
	return target->matched_once || (target->match.pid && !target->match.descendants);
}

/* The whole CPUs on which it may run: its own list, which is borrowed, or else all. */
static inline struct target target_whole_cpus(const struct target *target)
{
	return (struct target){ .ids_kind = IDS_CPUS,
				.ids = target->ids_kind == IDS_CPUS ? target->ids : (id_set){ 0 } };
}

/* Has an event on one of the target's tasks pass to those that are born later and count. */
static inline void target_pass_on(const struct target *target, struct perf_event_attr *attr)
{
	attr->inherit = target->inherit && target->ids_kind != IDS_CPUS;
	compat_set_inherit_thread(attr, attr->inherit && target_leaves_children(target));
}

/* Fails if the kernel is too old for what that would ask of it. */
int target_check_passing_on(const struct target *target, struct error *error);

/*
 * For counters that cannot follow a match: replaces a filtered target, which owns its ids, with the
 * processes that match now. Fails if there is none.
 */
int target_match_once(struct target *target, struct error *error);
