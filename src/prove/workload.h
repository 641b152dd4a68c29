/*
 * The work that an experiment measures: its state, and the steps that set it up and do it.
 * The subject is the process that does it, and the partner is a child of the subject.
 *
 * All of this runs in a child that exits afterwards, so nothing is freed. The parent may have
 * threads, so nothing is allocated either.
 *
 * This file, workload.c, memory.c and scheduling.c are also the text of the programs that
 * `--program` prints. So they use only the C library, students read their comments, and they keep
 * to the layout that definitions.h describes.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* A sanitizer's own memory accesses would be counted as faults. */
#define MEASURED __attribute__((no_sanitize("address", "undefined")))

#define SUBJECT_NAME "evtop-prove"
#define PARTNER_NAME "evtop-partner"

struct workload {
	size_t page_size;
	size_t times;          /* how often the step runs, with the warm-up */
	int cpus[2];           /* the process starts bound to the first; the second may be -1 */
	volatile char *memory; /* the first page that is still unused */
	int file;
	pid_t partner; /* the child */
	int to_partner;
	int from_partner;
	volatile uint64_t *rival_progress; /* a rival adds to it whenever it runs */
	timer_t timer;
	size_t moves;
	long blocks;
	char obstacle[256]; /* why this machine cannot show it */
};

/* Each of these returns false once it has named an obstacle. */
typedef bool workload_setup(struct workload *workload);
typedef bool workload_step(struct workload *workload);

bool workload_refuse(struct workload *workload, const char *reason);
/* Adds strerror(errno). */
bool workload_fail(struct workload *workload, const char *what);
bool workload_bind(struct workload *workload, pid_t task, int cpu);
bool workload_choose_cpus(struct workload *workload, bool needs_two);
bool workload_fork(struct workload *workload, void (*step)(struct workload *workload));

/* In memory.c. */
workload_setup memory_fresh, memory_shared_with_child, memory_beside_file, memory_forbidden,
	memory_past_end, memory_of_kernel, memory_evicted, memory_cached, memory_huge;
workload_step memory_write, memory_read, memory_read_then_write, memory_read_into,
	memory_write_from, memory_wait_on, memory_populate, memory_lock, memory_crash,
	memory_pass_pointer, memory_write_huge;

/* In scheduling.c. */
workload_setup scheduling_rival, scheduling_far_rival, scheduling_alone, scheduling_echo,
	scheduling_slow_echo, scheduling_zeroes;
workload_step scheduling_sleep, scheduling_yield, scheduling_give_way, scheduling_outlast,
	scheduling_long_call, scheduling_ask, scheduling_move_self, scheduling_move_partner,
	scheduling_spin, scheduling_requeue;
