/*
 * Gathers causes, on a thread of its own because finding symbols takes a while. They come from the
 * engine or, without one, from perf's samples of faults in user mode.
 */
#pragma once

#include <stdbool.h>

#include "kernel/engine/engine.h"
#include "kernel/perf/target.h"
#include "stream/stream.h"

struct causes;

/* `engine` may be NULL. Borrows it and the stream. A held target is sampled from its exec if
 * `open`. */
int causes_start(struct causes **started, struct engine *engine, const struct target *target,
		 bool open, const struct stream *stream, struct error *error);

/* These three accept NULL. The engine's gate is its own. */
void causes_set_open(struct causes *causes, bool open);
/* Waits until everything gathered has been told. */
void causes_finish(struct causes *causes);
void causes_free(struct causes *causes);
