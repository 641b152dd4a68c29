/*
 * For the profiler: filters perf's samples. It keeps those inside the windows, names their frames,
 * and puts them on the stream as records.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "capture/sample/frame_names.h"
#include "capture/sample/profile_plan.h"
#include "capture/sample/sample_fields.h"
#include "capture/sample/sample_match.h"
#include "capture/sample/window_stack.h"
#include "kernel/perf/ring_set.h"
#include "kernel/symbol/symbolizer.h"
#include "kernel/symbol/thread_names.h"

typedef VEC(struct edge) edge_list;

struct profile_filter {
	const struct stream *stream;
	const struct profile_plan *plan;
	const struct rings *rings;
	struct ring_records records;         /* as the reader gives them */
	VEC(bool) switched_off;              /* for each event of the plan, while others are on */
	VEC(struct engine_open_rows) tagged; /* for each ring */
	edge_list edges;                     /* still to be followed, in order of time */
	size_t followed;
	uint64_t passed_ns; /* CLOCK_MONOTONIC, of the latest sample */
	struct sample_match match;
	struct window_stack stack;
	struct symbolizer symbolizer;
	struct frame_names names;
	struct sample_fields fields;
	struct thread_names thread_names;
	uint64_t taken, unmatched, lost, throttles, dropped; /* another thread may read these */
};

/* Takes its records up to that time, by which `edges` must be complete. */
void profile_filter_pass(struct profile_filter *filter, uint64_t until_ns);

void profile_filter_free(struct profile_filter *filter);
