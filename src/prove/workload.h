/*
 * What an experiment works with. All of this runs in a child that exits afterwards, so nothing is
 * freed. The parent may have threads, so nothing is allocated either.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "explain/evidence.h"

/* A sanitizer's own memory accesses would be counted as faults. */
#define MEASURED __attribute__((no_sanitize("address", "undefined")))

struct bench {
	size_t page_size;
	size_t times;          /* of the deed in all, the rehearsal included */
	int cpus[2];           /* the subject starts bound to the first; the second may be -1 */
	volatile char *memory; /* the first page that is still unused */
	int file;
	pid_t partner;
	int to_partner, from_partner;
	volatile uint64_t *pulse; /* a rival adds to it whenever it runs */
	timer_t timer;
	size_t moves;
	uint64_t blocks;
	char obstacle[EVIDENCE_REASON_SIZE]; /* why this machine cannot show it */
};

/* Each of these returns false once it has named an obstacle. */
typedef bool bench_setup(struct bench *bench);
typedef bool bench_deed(struct bench *bench);

bool bench_refuse(struct bench *bench, const char *reason);
/* Adds strerror(errno). */
bool bench_fail(struct bench *bench, const char *what);
bool bench_bind(struct bench *bench, pid_t task, int cpu);
/* Forks the partner, which repeats `step` and dies with the subject. */
bool bench_fork(struct bench *bench, void (*step)(struct bench *bench));

/* In memory.c. */
bench_setup memory_fresh, memory_shared_with_child, memory_beside_file, memory_forbidden,
	memory_past_end, memory_of_kernel, memory_evicted, memory_cached, memory_huge;
bench_deed memory_write, memory_read, memory_read_then_write, memory_read_into, memory_write_from,
	memory_wait_on, memory_populate, memory_lock, memory_crash, memory_pass_pointer,
	memory_write_huge;

/* In scheduling.c. */
bench_setup scheduling_rival, scheduling_far_rival, scheduling_alone, scheduling_echo,
	scheduling_slow_echo, scheduling_zeroes;
bench_deed scheduling_sleep, scheduling_yield, scheduling_give_way, scheduling_outlast,
	scheduling_long_call, scheduling_ask, scheduling_move_self, scheduling_move_partner,
	scheduling_spin, scheduling_requeue;
