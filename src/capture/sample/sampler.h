/*
 * For the Trace view: samples every hit of a few events on a running target, and hands them over
 * in order of time. The samples of a profile are those of capture/sample/profiler.h.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "event/event.h"
#include "kernel/perf/target.h"
#include "kernel/resolve/tracepoint_decode.h"

struct hit {
	uint64_t time_ns; /* CLOCK_MONOTONIC */
	uint64_t dropped; /* if not 0, this is no hit but a gap of so many records */
	uint64_t ip, address;
	int32_t cpu, tid;
	bool in_kernel;
	const char *comm;      /* empty if unknown */
	struct raw_record raw; /* empty unless it is a tracepoint's */
};

struct sampler_client {
	void *context;
	/* The hit is valid during the call. */
	void (*take)(void *context, const struct hit *hit);
	/* Asked while opening, which fails if the answer is no. */
	bool (*is_wanted)(void *context);
};

struct sampler;

/* Borrows the events and the client. *settled is as for attach(). This can take seconds. */
int sampler_open(struct sampler **opened, const event_list *events, const struct target *target,
		 const struct sampler_client *client, bool *settled, struct error *error);

/* From when on all events were in place. Earlier hits are left out. */
uint64_t sampler_since(const struct sampler *sampler);

/* Hands over the hits up to that time: the last `most` of them, after a gap for any others. */
void sampler_drain(struct sampler *sampler, uint64_t until_ns, size_t most);

/* Takes tens of milliseconds for each tracepoint, unless that is left to another process. */
void sampler_close(struct sampler *sampler, bool in_background);
