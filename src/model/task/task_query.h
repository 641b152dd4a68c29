/*
 * Which processes and threads a run has, with their names, states and values. A model learns of
 * tasks from four sources, and this is the one place that chooses among them and joins them.
 */
#pragma once

#include "model/difference.h"

/* Best first. */
enum task_source {
	TASKS_FROM_ENGINE = 1,   /* exact counts of every task, however briefly it lived */
	TASKS_FROM_COUNTERS = 2, /* a counter on each thread that evtop attached to */
	TASKS_FROM_PROC = 4,     /* no events but a few figures, which ignore the gate */
	TASKS_FROM_TIME = 8,     /* nothing but their time, from a run without the engine */
	TASKS_FROM_ANY = 15,
	/* Counters on threads give no state, and miss the threads that start later. */
	TASKS_OF_FOCUS = TASKS_FROM_ENGINE | TASKS_FROM_PROC,
};

enum task_shape {
	TASKS_THREADS,
	TASKS_PROCESSES,
	/*
	 * Each process and then its threads, with those that only /proc has seen. Unless the filter
	 * is TASKS_ALL, an exited process that had one thread is listed without it.
	 */
	TASKS_TREE,
};

/* Only what comes from the engine is filtered, since only that grows with every fork. */
enum task_filter {
	TASKS_ALL,
	TASKS_ACTIVE, /* that counted something in the span; it costs nothing for the others */
	TASKS_ACTIVE_OR_ALIVE,
};

struct task_request {
	unsigned sources; /* enum task_source bits: those that the caller can show */
	enum task_shape shape;
	enum task_filter filter;
	enum span span;
	const struct model *baseline; /* is subtracted over SPAN_RUN; may be NULL */
};

/* A thread, a process (whose tid is its pid), or the remainder (whose ids are not positive). */
struct task_entry {
	uint64_t key;     /* names the task from one query to the next, even if its id is reused */
	const char *name; /* untrusted */
	int32_t pid, tid;
	uint64_t birth_ns, process_birth_ns; /* as in struct task_sample */
	uint32_t threads, live;              /* of a process in a tree */
	bool is_thread, exited;

	/* In a tree, what /proc last showed. `state` is 0 if it has shown nothing. */
	char state;
	int32_t cpu;
	const struct task *scan;   /* of a thread, even one that has exited; may be NULL */
	const struct task *totals; /* of a process: the scan that has its totals; may be NULL */

	/* Where the source keeps its values. Read them with the functions below. */
	union {
		const struct task_count *counts; /* NULL if it has counted nothing */
		const size_t *slots;
		const struct task *scans;
	};
	size_t parts; /* how many slots or scans */
};

/* It leaves out what the model's focus does. It borrows the models, and is valid until they change.
 */
struct task_query {
	struct task_request request;
	enum task_source source;
	VEC(struct task_entry) entries;            /* a flat list is in the source's own order */
	struct task_entry remainder;               /* of no task that is listed; empty in a focus */
	uint64_t folded_threads, folded_processes; /* how many have joined the remainder */

	struct difference difference;
	struct value *totals; /* by event id */
	unsigned *figures;    /* by event id: a bit for each task_figure that it is the sum of */
	size_t *slots;
};

/* The best of `sources` that the run has, or else the last of them. */
enum task_source task_query_source(const struct model *model, unsigned sources);

struct task_query task_query_make(const struct model *model, struct task_request request);
void task_query_free(struct task_query *query);

/* The engine tells of exits between readings too. */
bool task_query_outlived_span(const struct task_query *query, const struct task_count *task);

/* For a flat list. Tasks that had the same id are in order of birth. */
void task_query_sort_by_id(struct task_query *query);

struct task_value {
	struct value value;
	uint64_t before; /* the raw count at the start of the span */
	uint32_t parts; /* how many counts it is the sum of; 0 if the task has none of this event */
	bool at_least;  /* /proc has lost some with threads that exited */
};

/* Whether the query's source tells which tasks that event belongs to. */
bool task_query_has_event(const struct task_query *query, const struct model_event *event);

/*
 * From the engine, an event that is not counted by task belongs wholly to the remainder. From
 * /proc, a span other than SPAN_RUN has the rate between the last two scans, times its length.
 */
struct task_value task_query_value(const struct task_query *query, const struct task_entry *task,
				   const struct model_event *event);

/* The same per second, for SPAN_REFRESH. Negative if there is none. */
double task_query_rate(const struct task_query *query, const struct task_entry *task,
		       const struct model_event *event);

/* Returns false, and zeroes, if the task's time is not split. */
bool task_query_time(const struct task_query *query, const struct task_entry *task,
		     uint64_t parts[TIME_PARTS]);

/* For TASKS_FROM_PROC, over SPAN_RUN. */
uint64_t task_query_figure(const struct task_query *query, const struct task_entry *task,
			   enum task_figure figure);

/*
 * A figure of a process from the kernel's own totals, which keep its exited threads: all of it over
 * SPAN_RUN, and otherwise per second. Negative if there is no such total.
 */
double task_query_total(const struct task_query *query, const struct task_entry *task,
			enum task_figure figure);
/* Whether threads of the process exited in the span, so that a sum over threads falls short. */
bool task_query_lost_threads(const struct task_query *query, const struct task_entry *task);

/* Whether the scans so far give rates. The first of a target that was already running does not. */
bool task_query_has_scan_rates(const struct task_query *query);

/* From the key of a thread or a process, the key of the process. */
uint64_t task_key_process(uint64_t key);
