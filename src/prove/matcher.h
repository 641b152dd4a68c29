/*
 * Counts a software event and its tracepoint on equal terms. Each thread gets both at the same
 * moment: the first on the thread, the second on every CPU with a filter for its id. A thread that
 * is found late is therefore missing from both for the same time.
 */
#pragma once

#include "base/ids.h"
#include "prove/figure_counters.h"

struct matched_thread {
	pid_t tid;
	VEC(int) fds; /* the software event, then the tracepoint for each CPU */
};

/* Set `index` on a zeroed one. */
struct matcher {
	size_t index;
	VEC(struct matched_thread) threads;
	struct match past; /* the counts of threads that have gone */
	uint64_t start_ns;
};

/* The software event of a pair; NULL past the last. */
const char *matcher_event(size_t index);

/* `tids` are the threads to follow now. None closes all counters; the next ones start anew. */
struct match matcher_update(struct matcher *matcher, struct figure_counters *counters,
			    const id_set *tids);
void matcher_free(struct matcher *matcher);
