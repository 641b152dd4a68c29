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
	bool inherit, only_threads, on_exec;
	bool with_names; /* set before opening: there will be SWITCH_NAME */
};

int switch_records_open(struct switch_records *switches, const struct target *target,
			struct error *error);
void switch_records_close(struct switch_records *switches);

/* Takes a descriptor for each CPU. */
int switch_records_add_thread(struct switch_records *switches, pid_t tid);
void switch_records_remove_thread(struct switch_records *switches, pid_t tid);

/* Brings the counts up to now. Call it too whenever a ring is readable. */
void switch_records_drain(struct switch_records *switches);

enum switch_type {
	SWITCH_IN,
	SWITCH_PREEMPTED,
	SWITCH_ASLEEP,
	SWITCH_EXIT,
	SWITCH_BIRTH,
	SWITCH_NAME,
	SWITCH_LOSS, /* of any records among those that follow it in this visit */
};

struct switch_event {
	enum switch_type type;
	uint64_t time_ns; /* on clock_now() */
	pid_t pid, tid;
	pid_t parent;     /* of a birth: the thread that gave it */
	const char *comm; /* the new name; untrusted */
	bool after_loss;
	const struct ring_set_writer *writer; /* NULL if it has been removed */
};

typedef void switch_visitor(void *context, const struct switch_event *event);

/* Instead of counting them, hands over the records up to that time, in order. */
void switch_records_visit(struct switch_records *switches, uint64_t until_ns, switch_visitor *visit,
			  void *context);
