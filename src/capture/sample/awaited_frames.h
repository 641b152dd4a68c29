/*
 * The frames in generated code that a JIT's map has not named yet. Each address gets a frame of its
 * own, and its name follows on the stream as soon as the map has one, up to the end of the run.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "kernel/symbol/symbolizer.h"
#include "stream/stream.h"

/* A zeroed one is empty. */
struct awaited_frames {
	struct awaiting_program *programs; /* the one whose turn is next comes first */
	bool told_of_limit;
};

/* Returns the number of the frame. `is_return` if the instruction is the byte after `at`. */
uint32_t awaited_frames_add(struct awaited_frames *awaited, const struct stream *stream,
			    struct symbolizer *symbolizer, struct user_address at, bool is_return);

/* Names those that can be named by now. If it is the `last` time, the rest stay without a name. */
void awaited_frames_name(struct awaited_frames *awaited, const struct stream *stream,
			 struct symbolizer *symbolizer, bool last);

void awaited_frames_free(struct awaited_frames *awaited);
