/* Lists the target's threads from /proc, on a thread of its own because that can take a while. */
#pragma once

#include "kernel/perf/target.h"
#include "stream/stream.h"

struct scanner;

/* Borrows both.  NULL if it cannot start. */
struct scanner *scanner_start(const struct target *target, const struct stream *stream);

/* Asks for a RECORD_TASKS. Never waits. */
void scanner_poke(struct scanner *scanner);
void scanner_stop(struct scanner *scanner);
