/*
 * Chooses each event's attributes, CPUs, group and source, or says why it has none. The choice is a
 * function of the events, the target and a described machine: nothing here calls perf.
 */
#pragma once

#include "event/event.h"
#include "kernel/host/access.h"
#include "kernel/perf/target.h"
#include "kernel/perf/trial.h"

struct plan_machine {
	const char *root; /* stands before /sys and /proc */
	struct access access;
	const char *why_no_pmu; /* for when sysfs shows none */
	bool x86;
	int cpu;             /* any that is online */
	trial_function *ask; /* how its kernel answers */
	void *context;
};

struct plan {
	const struct plan_machine *machine;
	const struct target *target; /* on CPUs, no ids means all of them */
	event_list *events;
	bool sampling;             /* they are to be sampled, at a rate that the caller sets */
	const struct event *fatal; /* after a failure, the event that met it */
};

/* Fails only with -EBADMSG for a filter that the kernel rejects, and with -EMFILE. */
int plan_events(struct plan *plan);

/* The rest is for the files that implement it. */

/* Asks about these events, in the place where the last of them would count. */
struct trial_answer plan_try(const struct plan *plan, const struct event *events, size_t count,
			     bool run);
/* Gives an event that the kernel refused with `code` its status and note. */
void plan_mark_failed(const struct plan *plan, struct event *event, int code);

/* Before the trials: narrows an event whose PMU serves only some CPUs to those of the target. */
void plan_choose_cpus(const struct plan *plan, struct event *event);
/* After them: says which cores each event covers, and judges merged events by their parts. */
void plan_judge_coverage(const struct plan *plan);

/* The event that has to lead one that needs slots, or NULL. */
struct event *plan_find_slots(const struct plan *plan, const struct event *event);
void plan_groups(const struct plan *plan);
