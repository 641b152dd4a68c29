/*
 * Counts context switches and migrations from PERF_RECORD_SWITCH, which the kernel gives to users
 * who may not count in the kernel, and for whom the events themselves always read 0.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "kernel/perf/fallback.h"
#include "kernel/perf/ring_set.h"
#include "kernel/perf/target.h"

/* What one writer has seen: one thread on one CPU, with all that inherit from it. */
struct switch_count {
	size_t slot; /* for the caller */
	struct figures figures;
};

struct task_cpu;

/* A zeroed one is closed. An open one must not move. */
struct switch_records {
	struct ring_set ring_set;
	VEC(struct switch_count) counts; /* one for each of its writers */
	struct task_cpu *tasks;
	uint64_t seen, lost; /* records that the counts stand for */
	bool inherit, on_exec;
};

int switch_records_open(struct switch_records *switches, const struct target *target,
			struct error *error);
void switch_records_close(struct switch_records *switches);

/* Takes a descriptor for each CPU. */
int switch_records_add_thread(struct switch_records *switches, pid_t tid);
void switch_records_remove_thread(struct switch_records *switches, pid_t tid);

/* Brings the counts up to now. Call it too whenever a ring is readable. */
void switch_records_drain(struct switch_records *switches);
