/* The maps and macros that all programs use. evtop sets the sizes that depend on the run. */
#pragma once

#include "kernel/engine/bpf/kernel.h"
#include "kernel/engine/bpf/shared/engine.h"

const volatile struct engine_config config = { 0 };
struct engine_state state;

enum {
	TURNS_KEPT = 8
};

struct cpu {
	__u64 current; /* the task that was last seen to come onto it */
	__u32 slot;    /* that task's, plus one; 0 if it is not followed */
	__u32 left;    /* likewise, of the task that last left it or exited on it */
	__u32 open;    /* the gate */
	__u32 untimed; /* runs of a hook since the last that was timed */
	/* With has_time: */
	__u64 pass_ns;               /* when its counters were last read */
	__u64 stolen_ns, stolen_sum; /* as the lanes have it, and as the scheduler had it then */
	struct interrupts {
		__u64 irq_name; /* the address of the name of the handler that is running, or 0 */
		__u64 sender;   /* the task whose own packets the next softirq will deliver */
		__u8 timers, timers_under_irq; /* how many are expiring */
		__u8 softirq;                  /* plus one */
		__u8 softirq_is_senders;
	} interrupts;
	__u32 turn_count;
	struct turn {
		__u64 start, end; /* on the run queue's clock */
		char comm[16];
	} turns[TURNS_KEPT]; /* the latest long ones of any task */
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
/* For each CPU and lane, what its counter has added to tasks. */
SHARED_ARRAY(cpu_totals, __u64, 1);
/* From an id to the time by which its task was born. A later one has only reused the id. */
MAP(wanted, HASH, 0, 4, 8, 1);

/*
 * Tasks live in an array that evtop maps, found through a table that is allocated beforehand.
 * Unlike task storage, that cannot fail in the scheduler or in an interrupt.
 */
MAP(slots, HASH, 0, 8, 4, 1);
MAP(free_slots, QUEUE, 0, 0, 4, 1);
SHARED_ARRAY(tasks, struct engine_task, 1);
SHARED_ARRAY(absences, struct engine_absence, 1);

SHARED_ARRAY(windows, struct engine_window, 1);
SHARED_ARRAY(rows, struct engine_row, 1);
SHARED_ARRAY(columns, struct engine_column, 1);
SHARED_ARRAY(instances, struct engine_instance, 1);
MAP(region_rows, HASH, 0, ENGINE_NAME_SIZE, 4, 1);

#define PROGRAM(section, name, context)                                                            \
	int name(context);                                                                         \
	SEC(section) int name(context)

#define HOOK(name) PROGRAM("tp_btf/" #name, on_##name, const __u64 *arguments)

/*
 * A hook that has a part in finding causes. The live view starts without that part, which takes the
 * verifier long. When it is wanted, evtop puts a program that has it into the hook's map, and the
 * hook keeps its place among the others on its tracepoint.
 */
#define REPLACEABLE_HOOK(name)                                                                     \
	MAP(next_##name, PROG_ARRAY, 0, 4, 4, 1);                                                  \
	static __always_inline int run_##name(const __u64 *arguments);                             \
	HOOK(name)                                                                                 \
	{                                                                                          \
		if (config.defers_causes)                                                          \
			bpf_tail_call((void *)arguments, &next_##name, 0);                         \
		return run_##name(arguments);                                                      \
	}                                                                                          \
	static __always_inline int run_##name(const __u64 *arguments)

/*
 * The verifier checks a global function once for each program, and a static one at each call on
 * each path. So long loops are global. Such a function takes no pointers, and finds its task by
 * slot.
 */
#define GLOBAL(name, ...)                                                                          \
	long name(__VA_ARGS__);                                                                    \
	__noinline long name(__VA_ARGS__)

static __always_inline void *element(void *map, __u32 index)
{
	return bpf_map_lookup_elem(map, &index);
}

static __always_inline void count_one(__u64 *counter)
{
	__sync_fetch_and_add(counter, 1);
}

/* All ones if the top bit is set, and otherwise 0. The barrier keeps it from becoming a branch. */
static __always_inline __u64 top_bit_mask(__u64 value)
{
	barrier_var(value);
	return (__u64)((__s64)value >> 63);
}

static __always_inline __u64 mask_if(bool condition)
{
	return top_bit_mask(-(__u64)condition);
}

/* Never negative: a counter that was opened again after CPU hotplug starts from 0. */
static __always_inline __u64 since(__u64 now, __u64 before)
{
	const __u64 difference = now - before;

	return difference & ~top_bit_mask(difference);
}

static __always_inline __u64 least_of(__u64 a, __u64 b)
{
	return a - since(a, b);
}

static __always_inline struct engine_window *window_at(const struct engine_task *task, __u32 place)
{
	return element(&windows, task->slot * config.places + place);
}
