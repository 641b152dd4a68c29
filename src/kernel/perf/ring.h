/* For ring_set: the memory of one perf ring buffer for each CPU. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/alloc.h"
#include "base/error.h"
#include "base/ids.h"

/* What perf_event_mlock_kb allows any user by default, for each CPU. */
enum {
	RING_FULL_BYTES = 512 << 10
};

#define RING_REMEDY "Allow more locked memory: sudo prlimit --pid $$ --memlock=unlimited"

struct ring {
	int cpu;
	int fd; /* readable when the ring is a quarter full */
	struct perf_event_mmap_page *header;
};

/* A zeroed one is closed. */
struct rings {
	VEC(struct ring) each;
	size_t data_size;
	bool prompt; /* set before opening: a ring is readable as soon as it has a record */
};

/* What a ring of `bytes` comes to where pages have that size. */
size_t ring_data_bytes(size_t bytes, size_t page);

/* Takes `bytes` for each CPU, a power of two; less if locked memory is short. */
int rings_open(struct rings *rings, const id_set *cpus, size_t bytes, struct error *error);
void rings_close(struct rings *rings);

/* Returns false to leave this record and those after it in the ring. */
typedef bool ring_visitor(void *context, const struct ring *ring,
			  const struct perf_event_header *record);

void rings_drain(const struct rings *rings, ring_visitor *visit, void *context);
