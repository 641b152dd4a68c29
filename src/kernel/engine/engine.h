/*
 * The engine: BPF programs that share each CPU's counters out among tasks and their windows, and
 * find the causes of switches, faults and migrations. This, engine_causes.h, engine_processes.h and
 * engine_split.h are all that the rest of evtop sees of it. One thread uses an engine, except where
 * a section says otherwise.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "event/event.h"
#include "kernel/perf/target.h"
#include "kernel/resolve/window_plan.h"
#include "kernel/split/split_plan.h"
#include "stream/stream.h"
#include "stream/time_ledger.h"

enum {
	ENGINE_EVENTS_MAX = 64,
	ENGINE_SPARE_LANES = 16, /* events that can be added, beyond those that are removed */
	ENGINE_DEPTH_MAX = 25,   /* windows that one thread can be in at once */
};

struct engine;

/* What a run asks of the engine. It borrows the plan and the stream, and copies the rest. */
struct engine_request {
	const event_list *events;
	const struct target *target;
	const struct window_plan *plan; /* if it has windows, only what is inside them counts */
	const struct stream *stream;    /* gets the records of tasks and windows */
	const split_plan_list *splits;  /* those that will be opened before the gate is */
	const struct event *sampled;    /* one of `events`, to leave a counter for; or NULL */
	bool every_event;  /* more than ENGINE_EVENTS_MAX is an error; else the first are counted */
	bool task_counts;  /* the stream is told each thread's counts */
	bool later_events; /* engine_add_events() may be called; the plan must have no windows */
	bool sites;       /* engine_start_sites() or engine_start_causes() will be called at once */
	bool causes;      /* engine_start_causes() and engine_start_time() may be called */
	uint32_t slowest; /* how many of the longest instances each row keeps */
	bool tags;        /* samples will need to know their windows */
	bool compact;     /* no process is described, and no switch says who preempted */
};

/* Whether this build, kernel and user can have an engine; if not, says why. */
int engine_check(struct error *error);

/*
 * engine_check() must have passed. Starts with the gate closed. Call it before opening any other
 * counter of a syscall tracepoint: the engine's hook must come first for that event to fall inside
 * the window.
 */
int engine_open(struct engine **opened, const struct engine_request *request, struct error *error);
/* Accepts NULL. */
void engine_free(struct engine *engine);

/*
 * As they were asked for. One that the engine cannot count has the status and note that say why.
 * A hardware event has the source SOURCE_BPF, or else is left to take turns among perf's counters.
 */
const event_list *engine_events(const struct engine *engine);
/* The size of the largest group that is left to take turns, or 0. */
size_t engine_largest_turn(const struct engine *engine);
/* Whether it holds any of a PMU's counters. */
bool engine_counts_hardware(const struct engine *engine);

/*
 * Counts those events by task from now on; the first has that id in the stream, which must hear of
 * them before the next sweep. One that cannot be counted so gets a remark that says why. Hardware
 * events are counted only if they have the source SOURCE_BPF.
 */
void engine_add_events(struct engine *engine, event_list *events, size_t first_id);
/* Tells what it has counted, and frees its room for another. */
void engine_remove_event(struct engine *engine, size_t id);

/* Moving the gate interrupts the CPUs that the target has run on since they last were. */
void engine_set_gate(struct engine *engine, bool open);
/* For a CPU that has come online. */
void engine_add_cpu(struct engine *engine, int cpu);
/* Closes the gate for good. What is told from now on is final, and is never dropped. */
void engine_finish(struct engine *engine);

/* Counts */

enum counter_health {
	COUNTER_SOUND,
	COUNTER_INTERRUPTED, /* one was dead for a moment, as its CPU came back */
	COUNTER_CROWDED_OUT, /* some PMU had no room for one, so the value is too low */
};

struct engine_total {
	uint64_t value;
	bool counted;   /* the engine counts this event at all */
	bool some_cpus; /* the others have no such event */
	enum counter_health health;
};

/* Brings the totals up to now, and tells the task counts. Interrupts CPUs as the gate does. */
void engine_read(struct engine *engine);
/*
 * Likewise, but a task that is on a CPU stands as it did at its last switch, and no CPU is
 * interrupted. Call one of the two often, since they free the room of tasks that have exited.
 */
void engine_sweep(struct engine *engine);
/* Of all tasks, as last read. `event` is its id in the stream. */
struct engine_total engine_total(const struct engine *engine, size_t event);
/* With `later_events`: what they counted on one CPU, from some start. False if it has no counter.
 */
bool engine_total_on_cpu(const struct engine *engine, size_t event, int cpu, uint64_t *value);
/* What they counted while the gate was open, inside windows or not. */
uint64_t engine_total_unnarrowed(const struct engine *engine, size_t event);

/* Tells of the threads that an attached target has, so that one that never runs has a row too. */
void engine_tell_threads(struct engine *engine, const struct target *target);

/* Adds to `lost` all that the engine has lost so far. */
void engine_losses(const struct engine *engine, struct losses *lost);

/* Tells what the hooks have cost the target so far. */
void engine_tell_overhead(struct engine *engine);

/* Time */

/*
 * From now on each sweep adds to the ledger, which it borrows, and task counts have their time.
 * Causes must have been started. Fails if time cannot be split here.
 */
int engine_start_time(struct engine *engine, struct time_ledger *ledger, struct error *error);
/* Ends every wait that is going on, and begins it again. Moving the gate does that too. */
void engine_cut_waits(struct engine *engine);

/* Windows. Those of one name add up in a row. */

bool engine_has_opened_window(const struct engine *engine);
/* Tells the rows and instances that are new; after engine_finish(), the unfinished ones too. */
void engine_tell_windows(struct engine *engine);
/* Only the figures of the rows that have changed, and no instances. */
void engine_tell_rows(struct engine *engine);
/* While time is split, the slowest cannot wait long: the causes of old waits are forgotten. */
void engine_tell_slowest(struct engine *engine);
/* For splits by window. `name` is that of the innermost control window, or NULL. */
void engine_set_control_window(struct engine *engine, const char *name);
/* Fills in the row's name, and returns its kind. Any thread may call it. */
enum window_kind engine_describe_row(const struct engine *engine, size_t row, char *name,
				     size_t size);

/* Tags. One goes into a CPU's ring before a sample, to say which windows the sample is in. */

struct engine_open_rows {
	uint32_t count;
	uint32_t rows[ENGINE_DEPTH_MAX]; /* outermost first */
};

/* Has that CPU's tags written through `fd`, an event of bpf-output. */
int engine_send_tags(const struct engine *engine, int cpu, int fd);
/* Has a tag precede the samples of that event. Those outside every window may be dropped. */
int engine_tag_samples(struct engine *engine, const struct perf_event_attr *attr, int fd);
/*
 * A tag looks like a sample up to where that has its period, which `period` points to. Returns
 * whether it is a tag, and if so fills in `open`. Any thread may call it.
 */
bool engine_read_tag(const struct engine *engine, const uint64_t *period,
		     struct engine_open_rows *open);
