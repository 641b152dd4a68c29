/* What one trace samples, and how each of its hits becomes a line. */
#pragma once

#include "event/event.h"
#include "event/task.h"
#include "kernel/perf/negotiate.h"
#include "kernel/resolve/tracepoint_decode.h"
#include "kernel/split/record_text.h"
#include "model/trace.h"

struct hit {
	uint64_t time_ns; /* CLOCK_MONOTONIC */
	uint64_t dropped; /* if not 0, this is no hit but a gap of so many records */
	uint64_t ip, address;
	int32_t cpu, tid;
	bool in_kernel;
	const char *comm;      /* empty if unknown */
	struct raw_record raw; /* empty unless it is a tracepoint's */
};

struct trace_request {
	struct event event;
	bool resolved; /* otherwise only event.info is filled in */
	/* The tracepoints that fire beside it: static strings, or NULL. */
	const char *siblings[TRACE_SOURCES - 1];
	bool hook_first;         /* it fires before them */
	struct task_match match; /* of the tracer's target, only these processes are traced */
};

/* Set up the decoder on a zeroed one. */
struct trace_plan {
	struct tracepoint_decoder decoder;
	event_list events;                        /* those that can be sampled */
	struct trace_status status;               /* their names, and what is left out */
	struct record_text *texts[TRACE_SOURCES]; /* by event; NULL unless it is a tracepoint */
	bool hook_first;
	struct negotiation negotiation;
};

/* Tries the events. If none is left, the note says why. */
void trace_plan_make(struct trace_plan *plan, const struct trace_request *request,
		     struct machine *machine, const struct target *target);
void trace_plan_free(struct trace_plan *plan);

void trace_plan_remark(struct trace_plan *plan, const char *subject, const struct error *why);

/* Fills in all but the time. */
void trace_plan_describe(const struct trace_plan *plan, const struct hit *hit,
			 struct trace_line *line);
