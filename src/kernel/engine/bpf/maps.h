/* The engine's maps. evtop sets the sizes that depend on the run before it loads them. */
#pragma once

#include "kernel/engine/bpf/kernel.h"
#include "kernel/engine/bpf/shared.h"

/* NOLINTBEGIN(misc-definitions-in-headers): there is one BPF source, and libbpf needs the symbols
 */
const volatile struct engine_config config = { 0 };
struct engine_state state;

struct cpu {
	__u64 current; /* the task that was last seen to come onto it */
	__u32 slot;    /* that task's, plus one; 0 if it is not followed */
	__u32 open;    /* the gate */
};

#define MAP(name, map_type, flags, key, value, entries)                                            \
	struct {                                                                                   \
		__uint(type, BPF_MAP_TYPE_##map_type);                                             \
		__uint(map_flags, flags);                                                          \
		__uint(key_size, key);                                                             \
		__uint(value_size, value);                                                         \
		__uint(max_entries, entries);                                                      \
	} name SEC(".maps") /* NOLINT(bugprone-macro-parentheses) */

#define SHARED_ARRAY(name, type, entries) MAP(name, ARRAY, BPF_F_MMAPABLE, 4, sizeof(type), entries)

MAP(cpus, PERCPU_ARRAY, 0, 4, sizeof(struct cpu), 1);
MAP(counters, PERF_EVENT_ARRAY, 0, 4, 4, 1);
MAP(wanted, HASH, 0, 4, 4, 1);

/*
 * Tasks live in an array that evtop maps, found through a table that is allocated beforehand.
 * Unlike task storage, that cannot fail in the scheduler or in an interrupt.
 */
MAP(slots, HASH, 0, 8, 4, ENGINE_TASKS);
MAP(free_slots, QUEUE, 0, 0, 4, ENGINE_TASKS);
SHARED_ARRAY(tasks, struct engine_task, ENGINE_TASKS);

SHARED_ARRAY(windows, struct engine_window, 1);
SHARED_ARRAY(rows, struct engine_row, 1);
SHARED_ARRAY(columns, struct engine_column, 1);
SHARED_ARRAY(instances, struct engine_instance, 1);
MAP(region_rows, HASH, 0, ENGINE_NAME_SIZE, 4, 1);
/* NOLINTEND(misc-definitions-in-headers) */

#define EACH_LANE(lane)                                                                            \
	for (__u32 lane = 0; (lane) < ENGINE_LANES && (lane) < config.lanes; (lane)++)

static __always_inline void *element(void *map, __u32 index)
{
	return bpf_map_lookup_elem(map, &index);
}

static __always_inline void count_one(__u64 *counter)
{
	__sync_fetch_and_add(counter, 1);
}
