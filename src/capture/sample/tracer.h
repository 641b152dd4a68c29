/*
 * The thread behind the Trace view. It does all that is slow: opening, decoding and closing.
 * One other thread may call these, and only tracer_free() waits for it.
 */
#pragma once

#include "capture/sample/trace_plan.h"
#include "kernel/perf/target.h"
#include "model/trace.h"

struct tracer;

/* Borrows the target's ids. Times count from `start_ns`. `changed_fd` is an eventfd for news. */
struct tracer *tracer_new(struct target target, uint64_t start_ns, int changed_fd);
void tracer_free(struct tracer *tracer);

/* Replaces the trace with a new, empty one. */
int tracer_start(struct tracer *tracer, const struct trace_request *request, struct error *error);
/* Closes its events. Its lines can still be read. */
void tracer_stop(struct tracer *tracer);

/* `log` is NULL, or as for trace_copy(). */
void tracer_read(struct tracer *tracer, struct trace_status *status, struct trace_log *log);
