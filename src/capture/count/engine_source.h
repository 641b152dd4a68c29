/*
 * The engine as a source of the records of tasks and windows. Its totals and its gate go together
 * with the counters', and so are the accumulator's.
 */
#pragma once

#include "capture/count/count_mode.h"
#include "capture/count/timing.h"
#include "kernel/engine/engine.h"
#include "stream/source.h"

/* Borrows the engine. */
struct source *engine_source_new(struct engine *engine, enum count_mode mode);

/* Measures time for timing_new(). It borrows the engine. */
struct time_provider *engine_source_time(struct engine *engine);
