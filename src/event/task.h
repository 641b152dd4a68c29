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
	TASK_WAITED_NS,  /* on a run queue; it grows when the thread gets its CPU */
	TASK_DISK_BYTES, /* read from storage, or made dirty for writing to it */
	TASK_FIGURES,
};

/* What the kernel keeps for a whole process, with the threads that have exited. */
enum process_total {
	TOTAL_CPU_NS,
	TOTAL_MINOR_FAULTS,
	TOTAL_MAJOR_FAULTS,
	TOTAL_EXITED_CPU_NS, /* at least this much of its CPU time is of those threads */
	PROCESS_TOTALS,
};

struct task_sample {
	int32_t pid, tid;
	int32_t cpu;        /* where it last ran */
	char state;         /* R, S, D, ... */
	uint8_t has_waited; /* 0 without scheduler statistics, and in format 1 */
	uint8_t has_disk;   /* 0 for another user's thread, and without I/O accounting */
	uint8_t has_totals; /* only a first thread has, and only if all its process is watched */
	char comm[TASK_COMM_SIZE]; /* untrusted */
	uint64_t figures[TASK_FIGURES];
	/*
	 * Ids are reused, so a task is known by its id and its birth, on clock_since_boot(). Both
	 * births are 0 if unknown. /proc rounds them down by less than TASK_BIRTH_STEP_NS.
	 */
	uint64_t birth_ns, process_birth_ns;
	uint64_t totals[PROCESS_TOTALS];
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
