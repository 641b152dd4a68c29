/* The source of one split. */
#pragma once

#include "kernel/engine/engine.h"
#include "stream/source.h"

/* Borrows all three. Splits must be added to the run in the order of their numbers, from 0. */
int split_source_open(struct source **opened, struct engine *engine, const struct split_plan *plan,
		      uint32_t number, const struct stream *stream, struct error *error);
