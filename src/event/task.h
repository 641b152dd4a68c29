/* What /proc tells of one thread. Flat, because it travels in records. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	TASK_COMM_SIZE = 64,
	TASK_BIRTH_STEP_NS = 10000000,
};

enum task_figure {
	TASK_CPU_NS,
	TASK_VOLUNTARY,
	TASK_PREEMPTED,
	TASK_MINOR_FAULTS,
	TASK_MAJOR_FAULTS,
	TASK_WAITED_NS, /* on a run queue; it grows when the thread gets its CPU */
	TASK_FIGURES,
};

struct task_sample {
	int32_t pid, tid;
	int32_t cpu;        /* where it last ran */
	char state;         /* R, S, D, ... */
	uint8_t has_waited; /* 0 without scheduler statistics, and in format 1 */
	char padding[2];
	char comm[TASK_COMM_SIZE]; /* untrusted */
	uint64_t figures[TASK_FIGURES];
	/*
	 * Ids are reused, so a task is known by its id and its birth, on clock_since_boot(). Both
	 * births are 0 if unknown. /proc rounds them down by less than TASK_BIRTH_STEP_NS.
	 */
	uint64_t birth_ns, process_birth_ns;
};

/* The processes that meet every condition which is set. A zeroed one matches them all. */
struct task_match {
	uint64_t birth_ns;
	int32_t pid;
	bool descendants; /* of that process match too */
	char command[16]; /* the name of the process, which is that of its first thread */
	char cgroup[256]; /* a path in the unified hierarchy; the cgroups below it match too */
};

static inline bool task_match_is_set(const struct task_match *match)
{
	return match->pid || match->command[0] || match->cgroup[0];
}

/* These hold too if the match has no such condition. */
bool task_match_has_command(const struct task_match *match, const char *name);
bool task_match_has_cgroup(const struct task_match *match, const char *path);

/* Whether two births, each exact, rounded or unknown, can be those of one task. */
bool task_births_agree(uint64_t a, uint64_t b);
