/*
 * Follows the edges of windows in order of time, to say what a sample is inside of. It numbers
 * each nesting of windows, and tells the stream of each new one.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/intern.h"
#include "kernel/engine/engine.h"
#include "stream/source.h"
#include "stream/stream.h"

/* Set the first three on a zeroed one. */
struct window_stack {
	const struct stream *stream;
	const struct engine *engine; /* if it keeps the --in windows */
	bool narrowed;
	enum edge_type gate;
	VEC(struct edge) windows; /* those that are open, in the order in which they began */
	struct intern known;
};

void window_stack_follow(struct window_stack *stack, const struct edge *edge);

/* Whether a sample of that thread counts now. */
bool window_stack_admit(const struct window_stack *stack, pid_t tid,
			const struct engine_open_rows *open);
uint32_t window_stack_number(struct window_stack *stack, pid_t tid,
			     const struct engine_open_rows *open);

void window_stack_free(struct window_stack *stack);
