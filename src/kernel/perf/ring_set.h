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
#define TAP_SAMPLE (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

struct tap_sample {
	struct perf_event_header header;
	uint64_t ip;
	int32_t pid, tid;
	uint64_t time_ns;
};

struct tap_writer {
	int fd;
	struct perf_place place;
	bool samples;
};

struct tap_entry {
	uint64_t time_ns; /* CLOCK_MONOTONIC; never before that of the last entry from its ring */
	uint64_t dropped; /* if not 0, it is no record but a gap of so many */
	size_t at;        /* in `words`, which also gives the order within a ring */
	size_t ring;
};

struct tap_lane;

/* A zeroed one is closed. */
struct tap {
	struct rings rings;
	VEC(struct tap_lane) lanes; /* one for each ring */
	VEC(struct tap_writer) writers;
	VEC(struct tap_entry) entries;
	VEC(uint64_t) words;
	uint64_t until_ns;
	bool counts_lost;
};

int tap_open(struct tap *tap, const id_set *cpus, size_t pages, struct error *error);

/* Takes tens of milliseconds for each tracepoint, unless that is left to another process. */
void tap_close(struct tap *tap, bool in_background);

/*
 * `attr` is the event's own with changes. Any record of it that is no sample must end with its
 * time. Returns a descriptor, the tap's, or -errno.
 */
int tap_add(struct tap *tap, const struct event *event, struct perf_event_attr attr,
	    const struct ring *ring, pid_t tid);

/* Closes the writers of that task on that CPU, or with -1 on all. */
void tap_remove(struct tap *tap, struct perf_place place);

/* Moves the records up to that time from the rings to the end of `entries`. */
void tap_gather(struct tap *tap, uint64_t until_ns);
void tap_sort(struct tap *tap);

/* Forgets the first `count` entries, after a sort. */
void tap_forget(struct tap *tap, size_t count);

static inline const struct perf_event_header *tap_record(const struct tap *tap,
							 const struct tap_entry *entry)
{
	return (const void *)(tap->words.at + entry->at);
}
