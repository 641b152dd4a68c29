/*
 * The source of causes. It has a thread of its own because finding symbols takes a while. They come
 * from the engine or, without one, from perf's samples of faults in user mode.
 */
#pragma once

#include <stdbool.h>

#include "kernel/engine/engine.h"
#include "kernel/perf/target.h"
#include "stream/source.h"
#include "stream/stream.h"

enum causes_detail {
	CAUSES_WITH_SITES,
	CAUSES_ALONE, /* no stack is unwound, and no program's symbols are read */
};

/*
 * Borrows the stream and the engine, which may be NULL. With `open`, a held target is sampled from
 * its exec on.
 */
int causes_open(struct source **opened, struct engine *engine, const struct target *target,
		bool open, enum causes_detail detail, const struct stream *stream,
		struct error *error);

/* Only names the sites that splits ask for. */
int causes_open_for_sites(struct source **opened, struct engine *engine,
			  const struct target *target, const struct stream *stream,
			  struct error *error);
