/*
 * The in-kernel window engine: BPF programs that share per-CPU counters out among tasks and their
 * windows, in memory that evtop maps. kernel/engine/bpf/shared.h describes that memory.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"
#include "event/event.h"
#include "kernel/engine/bpf/shared.h"
#include "kernel/perf/target.h"
#include "kernel/resolve/window_plan.h"

struct bpf_object;
struct ring_buffer;

typedef VEC(struct why_snapshot) snapshot_list;

enum engine_duty {
	ENGINE_COMPLETE = 1, /* an event that finds no lane free is an error */
	ENGINE_WHY = 2,      /* causes may be asked for */
	ENGINE_TAGS = 4,     /* samples will need to know their windows */
};

/* An array map, mapped. */
struct engine_array {
	unsigned char *at;
	size_t size, count; /* of an element, and of elements */
};

/* The last rows hold empty windows, one for each of these. */
enum engine_rehearsal {
	REHEARSE_SYSCALL,
	REHEARSE_FUNCTION,
	REHEARSE_REGION,
	REHEARSALS,
};

struct engine {
	const struct window_plan *plan; /* borrowed */
	struct engine_config config;
	event_list events; /* as asked for; one that has no lane has the status and note that say
			      why */
	size_t lane_events[ENGINE_LANES];
	id_set cpus;
	bool open;
	struct bpf_object *object;
	struct engine_array state, tasks, windows, rows, columns, instances, why_slots;
	struct ring_buffer *snapshots;
	snapshot_list taken;
	VEC(int) fds;      /* links and counters */
	VEC(int) slow_fds; /* probes and tracepoints, which take long to close */
	VEC(int) why_fds;
	bool tags_tracepoint;
};

/* Whether this build, kernel and user can have an engine; if not, says why. */
int engine_check(struct error *error);

/*
 * engine_check() must have passed. Starts with the gate closed. Call it before opening any other
 * counter of a syscall tracepoint: the engine's hook must come first for that event to fall inside
 * the window.
 */
int engine_open(struct engine **opened, const event_list *events, const struct target *target,
		const struct window_plan *plan, unsigned duties, struct error *error);
void engine_free(struct engine *engine);

/* Publishes what running tasks have counted so far, and sets the gate. Interrupts every CPU. */
void engine_flush(struct engine *engine, bool open);

/* Stops the hooks, so that the memory stands still. */
void engine_stop(struct engine *engine);

/* Hands back the slot of a task that is SLOT_DEAD. */
void engine_release_slot(const struct engine *engine, uint32_t slot);

void engine_add_cpu(struct engine *engine, int cpu);

/*
 * Starts gathering causes into why_slots. Returns a descriptor, the engine's, that is readable when
 * many snapshots wait. Another thread than the one that flushes may call these two.
 */
int engine_start_why(struct engine *engine, struct error *error);
/* Replaces engine->taken with the snapshots that have come since the last call. */
void engine_take_snapshots(struct engine *engine);

/* Has each CPU's tags, as in struct engine_tag, written through that event of bpf-output. */
int engine_send_tags(const struct engine *engine, int cpu, int fd);
/* Has a tag precede the samples of that event. Those outside every window may be dropped. */
int engine_tag_samples(struct engine *engine, const struct perf_event_attr *attr, int fd);

/* How often the kernel skipped a program because it was already running on that CPU. */
uint64_t engine_skipped_runs(const struct engine *engine);

static inline void *engine_at(const struct engine_array *array, size_t index)
{
	return array->at + index * array->size;
}
