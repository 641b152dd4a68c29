/* The notes on the engine's rows, from what the plan knew beforehand and what the run has shown. */
#pragma once

#include "kernel/engine/engine_private.h"
#include "stream/row_note.h"

/* `record` is that row's. The note is empty if there is nothing to say. */
struct record_row_note engine_note_row(const struct engine *engine, size_t row,
				       const struct record_row *record);
