/*
 * For the profiler: the thread that empties its rings. It unwinds each sample at once, so a copy of
 * a stack gets no further than here, and the rings never wait for a symbol table to be read.
 */
#pragma once

#include <pthread.h>
#include <stdint.h>

#include "base/worker.h"
#include "capture/sample/profile_events.h"
#include "kernel/symbol/unwind/unwind.h"

enum {
	/* Of records that wait for a thread. Beyond it, the rings fill and the kernel counts the
	 * loss. */
	PROFILE_WAITING_WORDS_MAX = 4 << 20,
};

/* In a chain, a caller whose address is not known. No context of perf has this number. */
#define CHAIN_SKIPPED_CALLER ((uint64_t)PERF_CONTEXT_MAX)

/*
 * What becomes of every event's samples. After the chain come a tracepoint's raw record, as perf
 * gives it, and then the fields of sample_match_fields().
 */
struct profile_sample {
	struct ring_set_sample head;
	uint64_t period;
	uint32_t event; /* among those that are sampled */
	uint16_t end;   /* enum chain_end */
	uint16_t length;
	uint64_t chain[]; /* as perf gives one */
};

/* A zeroed one is idle. */
struct profile_reader {
	struct profile_events *opened;
	struct symbolizer symbolizer; /* for unwinding alone */
	struct rule_cache rules;
	uint64_t copied_ns;                /* up to which the ring set has gathered */
	struct ring_records unread, batch; /* the records in hand, before and after */
	pthread_mutex_t lock;              /* for the next two; never held for long */
	struct ring_records ready;
	uint64_t gathered_ns;
	struct worker worker;
};

/* Borrows `opened`. `pids` are the processes that were running before the events were opened. */
int profile_reader_start(struct profile_reader *reader, struct profile_events *opened,
			 const id_set *pids, struct error *error);

/*
 * Appends the records that are ready, of which only the samples have changed. Returns the time up
 * to which the rings have been emptied.
 */
uint64_t profile_reader_take(struct profile_reader *reader, struct ring_records *records);

/* Empties the rings for the last time. If it is false, the reader is stuck and may not be freed. */
bool profile_reader_finish(struct profile_reader *reader);
void profile_reader_free(struct profile_reader *reader);
