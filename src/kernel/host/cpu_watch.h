/*
 * Tells which CPUs have been offline and are back, since perf's events on a whole CPU do not
 * survive that. A suspend takes all CPUs but one offline too, and the kernel announces none of
 * those.
 */
#pragma once

#include "base/ids.h"

enum {
	CPU_WATCH_DEVICES,
	CPU_WATCH_CLOCK,
	CPU_WATCH_FDS,
};

/* A zeroed one is closed. */
struct cpu_watch {
	bool open;
	/* Each is -1, or becomes readable when a CPU may have returned. */
	int fds[CPU_WATCH_FDS];
	VEC(uint64_t) generations; /* by CPU; each changes when its CPU comes online */
};

void cpu_watch_open(struct cpu_watch *watch);
void cpu_watch_close(struct cpu_watch *watch);

/* Those that have returned since the last call. It never waits. The caller frees the set. */
id_set cpu_watch_returned(struct cpu_watch *watch);
