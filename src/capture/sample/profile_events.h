/*
 * For the profiler: opens its perf events on the target. Some sample, and the others tell what is
 * mapped where.
 */
#pragma once

#include <stdbool.h>

#include "kernel/engine/engine.h"
#include "kernel/perf/ring_set.h"
#include "kernel/perf/target.h"

/* Set the first four on a zeroed one. It borrows them. */
struct intake {
	const event_list *events; /* ready to sample */
	const struct target *target;
	struct engine *engine; /* NULL unless it keeps --in windows */
	bool on;
	struct tap tap;
	id_set hosts; /* the processes of a target of threads */
};

/* *settled is as for attach(). Close it whether or not this fails. */
int intake_open(struct intake *intake, bool *settled, struct error *error);
void intake_close(struct intake *intake);

/* Starts or stops sampling, with a system call for each thread on each CPU if it is a change. */
void intake_switch(struct intake *intake, bool on);

void intake_welcome_cpu(struct intake *intake, int cpu);
