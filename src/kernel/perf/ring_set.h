/*
 * The owner of perf rings, one for each CPU, and of the events that write to them. It switches
 * those on and off, opens them again on a CPU that returns, copies their records out, puts them in
 * order of time, and counts those that were lost.
 *
 * One thread may gather while another calls ring_set_switch() and ring_set_add_cpu().
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/worker.h"
#include "kernel/perf/perf.h"
#include "kernel/perf/ring.h"
#include "kernel/perf/ring_records.h"

/* What every sample starts with. */
#define RING_SET_SAMPLE (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

struct ring_set_sample {
	struct perf_event_header header;
	uint64_t ip;
	int32_t pid, tid;
	uint64_t time_ns;
};

struct ring_set_writer {
	int fd;
	struct perf_place place;
	uint64_t id; /* if its records carry one */
	bool gated;  /* ring_set_switch() applies to it */
};

struct ring_set_cpu;

/*
 * Adds the writers of one task to one ring, or with a `tid` of -1 those of its whole CPU. Returns
 * -errno on failure.
 */
typedef int ring_set_opener(void *context, const struct ring *ring, pid_t tid);

/* A zeroed one is closed. */
struct ring_set {
	/* Set before opening: */
	ring_set_opener *opener;
	void *context;
	bool off; /* gated writers count nothing */

	struct rings rings;
	VEC(struct ring_set_cpu) cpu_states; /* one for each ring */
	pthread_mutex_t writers_lock;
	VEC(struct ring_set_writer)
	writers; /* in the order of adding, which is that of their ids */
	struct ring_records records;
	uint64_t lost; /* records, as of the last gathering */
	uint64_t until_ns;
	bool cpu_wide;   /* the opener has been called for whole CPUs */
	bool with_ids;   /* records end with their writer's id */
	bool old_kernel; /* before Linux 6.0, a writer cannot be asked what it lost */
};

/*
 * The size for rings whose rate of records is not known. It is smaller where there are many CPUs,
 * so that all the sets of a run fit in the memory that any user may lock.
 */
size_t ring_set_usual_bytes(size_t cpus);

/* `bytes` is as for rings_open(). */
int ring_set_open(struct ring_set *set, const id_set *cpus, size_t bytes, struct error *error);

/* Takes tens of milliseconds for each tracepoint, unless that is left to another process. */
void ring_set_close(struct ring_set *set, bool in_background);

/* Wakes the worker whenever a ring is a quarter full. */
void ring_set_watch(const struct ring_set *set, struct worker *worker);

/*
 * For the opener. `attr` is the event's own with changes, or stands alone if `event` is NULL. Any
 * record of it that is no sample must end with its time, or with its time and id if those of all
 * writers do. Returns a descriptor, the ring set's, or -errno.
 */
int ring_set_add(struct ring_set *set, const struct event *event, struct perf_event_attr attr,
		 const struct ring *ring, pid_t tid);

/* The same for a writer that is switched on and off. */
int ring_set_add_gated(struct ring_set *set, const struct event *event, struct perf_event_attr attr,
		       const struct ring *ring, pid_t tid);

/* Calls the opener for each ring. An offline CPU is no error; after any other, the task is removed.
 */
int ring_set_add_task(struct ring_set *set, pid_t tid);
void ring_set_remove_task(struct ring_set *set, pid_t tid);

/*
 * Call when a CPU has come online: the writers of a whole CPU do not survive its absence. Returns
 * -errno if that CPU is left without them.
 */
int ring_set_add_cpu(struct ring_set *set, int cpu);

/* If it is a change, takes a system call for each gated writer. */
void ring_set_switch(struct ring_set *set, bool on);

/* Moves the records up to that time from the rings to the end of `records`. */
void ring_set_gather(struct ring_set *set, uint64_t until_ns);

/* For a record that ends with an id. NULL if its writer has been removed. */
const struct ring_set_writer *ring_set_writer_of(const struct ring_set *set,
						 const struct perf_event_header *record);
