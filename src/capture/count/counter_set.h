/*
 * Events that were opened together on one target. Whatever counts them, they are read as counts
 * that only ever grow.
 */
#pragma once

#include <stddef.h>

#include "base/error.h"
#include "capture/count/proc_usage.h"
#include "capture/count/switch_records.h"
#include "event/event.h"
#include "kernel/host/launch.h"
#include "kernel/perf/counters.h"
#include "kernel/perf/target.h"
#include "stream/record.h"
#include "stream/source.h"

struct counter_set {
	struct source source; /* for its rings, losses and CPUs; it does not free the set */
	event_list events;
	struct target target;
	VEC(struct slot) slots;
	struct counters counters;
	struct switch_records switches;
	struct proc_usage usage;
	struct figures *figures; /* by slot; room for reading those two */
	struct count *counts;    /* [event * slots.len + slot], as last read */
	id_set cpus;             /* for DETAIL_CPU */
	id_set threads;          /* that have counters of their own */
};

/* Copies the events and the target. */
int counter_set_open(struct counter_set **opened, const event_list *events,
		     const struct target *target, struct error *error);
void counter_set_free(struct counter_set *set);

/* `launch` is the command, if any, and `now_ns` the time since the run began. */
void counter_set_read(struct counter_set *set, const struct launch *launch, uint64_t now_ns);

/* Counts again on a CPU that has come online. */
void counter_set_add_cpu(struct counter_set *set, int cpu);
