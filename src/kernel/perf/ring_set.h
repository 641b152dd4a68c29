/*
 * Merges perf's rings: opens events that write to one on each CPU, copies their records out, puts
 * them in order of time, and counts those that were lost.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "kernel/perf/perf.h"
#include "kernel/perf/ring.h"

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
	bool samples;
};

struct ring_set_entry {
	uint64_t time_ns; /* CLOCK_MONOTONIC; never before that of the last entry from its ring */
	uint64_t dropped; /* if not 0, it is no record but a gap of so many */
	size_t at;        /* in `words`, which also gives the order within a ring */
	size_t ring;
};

struct ring_set_cpu;

/* A zeroed one is closed. */
struct ring_set {
	struct rings rings;
	VEC(struct ring_set_cpu) cpu_states; /* one for each ring */
	VEC(struct ring_set_writer) writers;
	VEC(struct ring_set_entry) entries;
	VEC(uint64_t) words;
	uint64_t until_ns;
	bool counts_lost;
};

int ring_set_open(struct ring_set *set, const id_set *cpus, size_t pages, struct error *error);

/* Takes tens of milliseconds for each tracepoint, unless that is left to another process. */
void ring_set_close(struct ring_set *set, bool in_background);

/*
 * `attr` is the event's own with changes. Any record of it that is no sample must end with its
 * time. Returns a descriptor, the ring set's, or -errno.
 */
int ring_set_add(struct ring_set *set, const struct event *event, struct perf_event_attr attr,
		 const struct ring *ring, pid_t tid);

/* Closes the writers of that task on that CPU, or with -1 on all. */
void ring_set_remove(struct ring_set *set, struct perf_place place);

/* Moves the records up to that time from the rings to the end of `entries`. */
void ring_set_gather(struct ring_set *set, uint64_t until_ns);
void ring_set_sort(struct ring_set *set);

/* Forgets the first `count` entries, after a sort. */
void ring_set_forget(struct ring_set *set, size_t count);

static inline const struct perf_event_header *ring_set_record(const struct ring_set *set,
							      const struct ring_set_entry *entry)
{
	return (const void *)(set->words.at + entry->at);
}
