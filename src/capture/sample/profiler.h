/*
 * Takes samples, on a thread of its own because finding symbols takes a while. The collector only
 * tells it when windows opened and closed. Every function but the first accepts NULL.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "capture/capture.h"
#include "capture/sample/window_stack.h"

#define PROFILER_TICK_NS (100 * NS_PER_MS)

struct profiler;

/*
 * Tells the stream what is sampled. If nothing can be, it says why and gives NULL. `engine` is NULL
 * unless it keeps --in windows. Borrows all that it is given.
 */
struct profiler *profiler_start(const struct capture_options *options, const struct target *target,
				struct engine *engine, const struct stream *stream);

/*
 * Edges come in order of time. Opening the gate wakes sampling events that have been put to rest.
 */
void profiler_edge(struct profiler *profiler, enum edge_type type, uint64_t time_ns);
void profiler_begin(struct profiler *profiler, enum window_kind kind, uint32_t tid,
		    const char *name, uint64_t time_ns);
void profiler_end(struct profiler *profiler, enum window_kind kind, uint32_t tid, uint64_t time_ns);

/* Promises that no edge is to come from before now. Rests the events behind a closed gate. */
void profiler_tick(struct profiler *profiler);

void profiler_add_cpu(struct profiler *profiler, int cpu);

/* Closes the gate for good. */
void profiler_stop(struct profiler *profiler, uint64_t time_ns);

/* Waits until every sample has been told. */
void profiler_finish(struct profiler *profiler);

/* How often the event with that id is sampled, as `evlist -F` says it. */
void profiler_describe_rate(const struct profiler *profiler, size_t id, char *text, size_t size);

void profiler_losses(const struct profiler *profiler, struct losses *lost);
void profiler_free(struct profiler *profiler);
