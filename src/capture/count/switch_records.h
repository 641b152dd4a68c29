/*
 * Counts context switches and migrations from PERF_RECORD_SWITCH, which the kernel gives to users
 * who may not count in the kernel, and for whom the events themselves always read 0.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "kernel/perf/fallback.h"
#include "kernel/perf/ring.h"
#include "kernel/perf/target.h"

/* One thread on one CPU, with all that inherit from it. */
struct switch_writer {
	int fd;
	uint64_t id;
	pid_t tid;
	int cpu;
	size_t slot; /* for the caller */
	struct figures figures;
};

struct sighting;
struct whereabouts;

/* A zeroed one is closed. */
struct switch_records {
	struct rings rings;
	VEC(struct switch_writer) writers; /* by id */
	VEC(struct sighting) pending;
	struct whereabouts *tasks;
	uint64_t until_ns;
	uint64_t seen, lost; /* records */
	uint64_t told_lost;  /* as the rings have it, which is late */
	bool inherit, on_exec;
};

int switch_records_open(struct switch_records *switches, const struct target *target,
			struct error *error);
void switch_records_close(struct switch_records *switches);

/* Takes a descriptor for each CPU. After a failure, remove the thread. */
int switch_records_add_thread(struct switch_records *switches, pid_t tid);
void switch_records_remove_thread(struct switch_records *switches, pid_t tid);

/* Brings the writers' figures up to now. Call it too whenever a ring is readable. */
void switch_records_drain(struct switch_records *switches);
