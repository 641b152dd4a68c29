/*
 * What the engine sees of processes and threads, for the threads that would otherwise have to ask
 * /proc. They may call these while another thread uses the engine.
 */
#pragma once

#include <sys/types.h>

#include "kernel/engine/engine.h"
#include "kernel/host/thread_scan.h"

/* A process, as it was at its fork, at an exec or at its end. */
struct engine_process {
	pid_t pid, parent;
	uint64_t birth_ns, parent_birth_ns;
	uint64_t end_ns; /* into the run; 0 if it has not ended */
	uint64_t cgroup; /* its id */
	uid_t uid;
	const char *arguments; /* each ended by a NUL; they may be cut */
	size_t size;           /* of those; 0 if they are not known */
};

typedef void engine_process_taker(void *context, const struct engine_process *process);

/* Readable when many are waiting to be taken. -1 if the engine was opened without task counts. */
int engine_processes_fd(const struct engine *engine);
/* Hands over those that are waiting, oldest first. Only one thread may call it. */
void engine_take_processes(struct engine *engine, engine_process_taker *take, void *context);

/*
 * Adds a mark for each thread that has run since the engine was opened. Returns false if others may
 * have run too.
 */
bool engine_mark_threads(const struct engine *engine, thread_mark_list *marks);
