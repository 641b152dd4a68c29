/*
 * The source of RECORD_PROCESS. It has a thread of its own, since reading a command line waits for
 * the lock on that process's memory, and naming a user may wait for the network.
 */
#pragma once

#include "base/ids.h"
#include "kernel/engine/engine_processes.h"
#include "stream/source.h"
#include "stream/stream.h"

struct process_source;

/*
 * Borrows all three. The engine, which may be NULL, tells of each fork, exec and exit. Given a
 * target, it lists the processes that are there at the start; otherwise it must be told of them.
 */
struct source *process_source_new(const struct stream *stream, struct engine *engine,
				  const struct target *target);

/* The one in a list of sources, or NULL. */
struct process_source *process_source_among(struct source *first);

/*
 * Has it tell of these processes, and of what has changed in those that it knows. Any thread may
 * call this, and it does not wait.
 */
void process_source_look_at(struct process_source *source, const id_set *pids);
