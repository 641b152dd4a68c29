/*
 * The source of RECORD_TASKS. It lists the target's threads from /proc at each refresh, on a thread
 * of its own because that can take a while.
 */
#pragma once

#include "capture/process_source.h"
#include "kernel/perf/target.h"
#include "stream/source.h"
#include "stream/stream.h"

/*
 * Borrows all that it is given. `engine` is NULL unless it sees every thread of the target run.
 * Unless `slowest_ns` is 0, each pause between scans is twice
 * as long as the last, until it is that long.
 */
struct source *task_scan_new(const struct target *target, const struct stream *stream,
			     const struct engine *engine, struct process_source *processes,
			     uint64_t slowest_ns);
