/* Lists the target's threads from /proc, on a thread of its own because that can take a while. */
#pragma once

#include "kernel/perf/target.h"
#include "stream/stream.h"

struct task_scan;

/* Borrows both.  NULL if it cannot start. */
struct task_scan *task_scan_start(const struct target *target, const struct stream *stream);

/* Asks for a RECORD_TASKS. Never waits. */
void task_scan_poke(struct task_scan *scan);
void task_scan_stop(struct task_scan *scan);
