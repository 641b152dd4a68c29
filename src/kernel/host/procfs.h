/* Tasks as /proc shows them. Any of them may vanish at any moment, which gives -ESRCH. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/ids.h"
#include "event/task.h"

struct proc_stat {
	char comm[TASK_COMM_SIZE];
	char state;
	pid_t parent;
	int cpu;
	uint64_t threads;
	uint64_t birth_ns; /* as procfs_round_birth() gives it */

	uint64_t minor_faults, major_faults, user_ns, system_ns;
	/* The same four for children that it has waited for. */
	uint64_t child_minor_faults, child_major_faults, child_user_ns, child_system_ns;
};

/* Of one thread, or with `tid` 0 of the whole process, its dead threads included. */
int procfs_stat(pid_t pid, pid_t tid, struct proc_stat *stat);

/* What /proc makes of a birth on clock_since_boot(). */
uint64_t procfs_round_birth(uint64_t birth_ns);

/* A birth on clock_now(). It comes out too early by any suspend since. */
uint64_t procfs_birth_time(uint64_t birth_ns);

/* False if the task that has the id now was born after that clock_now(), or if there is none. */
bool procfs_was_born_by(pid_t tid, uint64_t time_ns);

/* Removes the ids of tasks that are gone, or that were born after that clock_since_boot(). */
void procfs_keep_born_by(id_set *ids, uint64_t time_ns);

/* Fills in a thread's sample with its figures since it was born, all but its process's birth. */
int procfs_sample(pid_t pid, pid_t tid, struct task_sample *sample);

/* Time on a CPU, time waiting for one, and turns there: a cheap way to see that it has not run. */
struct proc_turns {
	uint64_t cpu_ns, waited_ns, turns;
};
int procfs_turns(pid_t pid, pid_t tid, struct proc_turns *turns);

/* What a thread has read from storage and written to it. A process's figure has its children's. */
int procfs_disk_bytes(pid_t pid, pid_t tid, uint64_t *bytes);

/* How often a thread has left its CPU of its own accord. */
int procfs_sleeps(pid_t pid, pid_t tid, uint64_t *sleeps);

/*
 * The CPU time of a whole process, or 0 if it is gone. It takes one system call however many
 * threads there are, and stands still for as long as none of them runs.
 */
uint64_t procfs_process_cpu_ns(pid_t pid);

/* The effective user of a process. */
int procfs_user(pid_t pid, uid_t *user);

/* Its path in the unified hierarchy, or else empty. */
void procfs_cgroup(pid_t pid, char *to, size_t size);

/*
 * The id under which /proc shows a process's mappings, files and root. That is the pid, until its
 * first thread has called pthread_exit().
 */
pid_t procfs_thread_with_memory(pid_t pid);

/*
 * Reads up to `size` bytes of a process's arguments, each ended by a NUL, and returns how many.
 * This takes the lock on the process's memory, so it may wait for any length of time.
 */
size_t procfs_arguments(pid_t pid, char *to, size_t size);

/* The process that a thread belongs to, or -ESRCH. */
pid_t procfs_process_of(pid_t tid);

/* False for a thread that is gone or a zombie. */
bool procfs_is_running(pid_t tid);

/* These add to the set. */
void procfs_threads(pid_t pid, id_set *tids);
void procfs_processes(id_set *pids, bool only_own);
/* Those of one thread or, on a kernel that does not list them, of its process. */
void procfs_children(pid_t pid, pid_t tid, id_set *children);
/* Does not descend into evtop, which may be a child of its own target. */
void procfs_descendants(id_set *pids);
