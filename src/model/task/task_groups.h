/* A run's processes in groups, with the sums of each group. The groups form a tree. */
#pragma once

#include "model/task/processes.h"
#include "model/task/task_query.h"

enum task_grouping {
	GROUP_BY_COMMAND,
	GROUP_BY_BUILD,  /* the same, but all that make or its like has started is below it */
	GROUP_BY_PARENT, /* what init, a terminal or an interactive shell starts is at the top */
	GROUP_BY_CGROUP, /* and within each by command */
	GROUP_BY_NOTHING,
};

enum task_group_kind {
	GROUP_ROOT,
	GROUP_PROCESS, /* with the groups below it, if any */
	GROUP_COMMAND, /* by parent or by nothing, it holds only the processes that have exited */
	GROUP_CGROUP,
};

struct task_group {
	uint64_t key;     /* names it from one query to the next; a process has its entry's */
	const char *name; /* untrusted; empty for a cgroup that is not known */
	const struct task_entry *process; /* of a GROUP_PROCESS; its threads follow it */
	enum task_group_kind kind;
	uint32_t parent, first_child, next; /* positions; use the functions below */
	uint32_t processes, live, threads;  /* in it and below it; the threads are the live ones */
};

/* It borrows the models, and is valid until they change. */
struct task_groups {
	struct task_query query;
	VEC(struct task_group) all; /* the root is first */
	bool all_exited; /* nothing is left of the focus, so the span has become SPAN_RUN */
};

/*
 * Over SPAN_REFRESH, it has the processes that lived in the span, or if a focus has none, the
 * totals of those that it had. `baseline` may be NULL.
 */
struct task_groups task_groups_make(const struct model *model, enum task_grouping grouping,
				    enum span span, const struct model *baseline);
void task_groups_free(struct task_groups *groups);

/* These return NULL if there is none. */
const struct task_group *task_group_first(const struct task_groups *groups,
					  const struct task_group *parent);
const struct task_group *task_group_next(const struct task_groups *groups,
					 const struct task_group *group);

#define TASK_GROUP_EACH(child, groups, parent)                                                     \
	for (const struct task_group *(child) = task_group_first(groups, parent); (child);         \
	     (child) = task_group_next(groups, child))

/* For a command that has one process, that process. Otherwise the group itself. */
const struct task_group *task_group_sole(const struct task_groups *groups,
					 const struct task_group *group);

/* A group for one thread, or for a process without what is below it, to ask for its sums. */
struct task_group task_group_of(const struct task_entry *task);

/* "cc1 x12" */
struct task_label {
	char text[96];
};
struct task_label task_group_label(const struct task_group *group);

/* What a focus on the group admits. Not set for a cgroup that is not known or too long to name. */
struct task_match task_group_match(const struct task_groups *groups,
				   const struct task_group *group);

/* The sums of task_query_value(), task_query_rate() and task_query_time(). */
struct task_value task_group_value(const struct task_groups *groups, const struct task_group *group,
				   const struct model_event *event);
double task_group_rate(const struct task_groups *groups, const struct task_group *group,
		       const struct model_event *event);
bool task_group_time(const struct task_groups *groups, const struct task_group *group,
		     uint64_t parts[TIME_PARTS]);

/* The total over SPAN_RUN, and otherwise the rate. Negative if there is none. */
double task_group_amount(const struct task_groups *groups, const struct task_group *group,
			 const struct model_event *event);

/* Nanoseconds or bytes: over SPAN_RUN in all, and otherwise per second. Negative if it is not
 * known. */
struct task_load {
	double amount;
	bool at_least; /* /proc has missed a part of the group, or time was split only later */
};

/* Time on a CPU, and time spent waiting for one. */
struct task_load task_group_running(const struct task_groups *groups,
				    const struct task_group *group);
struct task_load task_group_waiting(const struct task_groups *groups,
				    const struct task_group *group);

/*
 * Known only where time is split. Unless over SPAN_RUN it is per second of the threads' own time,
 * since a sum would say little more than how many threads there are.
 */
struct task_load task_group_blocked(const struct task_groups *groups,
				    const struct task_group *group);

/* Bytes read from storage and written to it. They always come from /proc. */
struct task_load task_group_disk(const struct task_groups *groups, const struct task_group *group);

/* A process's own. Of any other group, the one that its processes share, or else "". */
const char *task_group_user(const struct task_groups *groups, const struct task_group *group);
