/* A task's open windows, and the rows that closed ones add up in. */
#pragma once

#include "kernel/engine/bpf/tasks.h"

enum ending {
	ENDING_CLOSED,
	ENDING_UNFINISHED,
};

static __always_inline __u32 bucket_of(__u64 value)
{
	__u64 rest = value;
	__u32 top = 0;

	if (value < 32)
		return (__u32)value;
	for (__u32 step = 32; step; step /= 2)
		if (rest >> step) {
			rest >>= step;
			top += step;
		}
	return (top - 3) * 16 + (__u32)(value >> (top - 4) & 15);
}

static __always_inline void raise_to(__u64 *most, __u64 value)
{
	__u64 seen = ONCE(*most);

	for (int tries = 0; tries < 8 && seen < value; tries++) {
		const __u64 found = __sync_val_compare_and_swap(most, seen, value);

		seen = found == seen ? value : found;
	}
}

/* Global, so that the verifier checks it once rather than for each lane of each caller. */
int add_to_column(__u32 index, __u64 value, __u32 ending);
__noinline int add_to_column(__u32 index, __u64 value,
			     __u32 ending) /* NOLINT(misc-definitions-in-headers) */
{
	struct engine_column *column = value ? element(&columns, index) : NULL;
	__u64 bucket;

	if (!column)
		return 0;
	if (ending == ENDING_UNFINISHED) {
		__sync_fetch_and_add(&column->unfinished, value);
		return 0;
	}
	__sync_fetch_and_add(&column->total, value);
	raise_to(&column->max, value);
	raise_to(&column->inverted_min, ~value);
	bucket = bucket_of(value);
	barrier_var(bucket);
	count_one(&column->buckets[bucket < ENGINE_BUCKETS ? bucket : ENGINE_BUCKETS - 1]);
	return 0;
}

static __always_inline struct engine_window *window_at(const struct engine_task *task, __u32 place)
{
	return element(&windows, task->slot * config.places + place);
}

/* A tracepoint in an interrupt may find the task in the middle of another edge. */
static __always_inline bool begin_edge(const struct cpu *cpu, struct engine_task *task,
				       struct sample *sample)
{
	if (!ONCE(task->busy)) {
		ONCE(task->busy) = 1;
		if (!runs_here(task))
			catch_up(cpu, task, sample);
		if (sample_task(cpu, task, sample))
			return true;
		ONCE(task->busy) = 0;
	}
	count_one(&state.lost_edges);
	return false;
}

static __noinline void open_window(const struct cpu *cpu, struct engine_task *task,
				   struct engine_window *window, __u32 row, struct sample *sample)
{
	if (!begin_edge(cpu, task, sample))
		return;
	const bool outermost = !task->windows++;

	if (!state.entered && !task->rehearsal)
		state.entered = 1;
	window->row = task->rehearsal ? task->rehearsal : row + 1;
	window->epoch = state.epoch;
	window->gate_was_open = is_open(cpu, task);
	window->start_ns = sample->time_ns;
	EACH_LANE(lane)
	window->values[lane] = sample->values[lane];
	if (outermost)
		EACH_LANE(lane)
	task->lanes[lane].entered = sample->values[lane];
	ONCE(task->busy) = 0;
}

static __always_inline void keep_instance(const struct engine_task *task,
					  const struct engine_window *window,
					  const struct sample *sample)
{
	const __u64 number = __sync_fetch_and_add(&state.instances, 1);
	struct engine_instance *instance = element(&instances, number % ENGINE_INSTANCES);

	if (!instance)
		return;
	__sync_lock_test_and_set(&instance->number, 0);
	instance->row = window->row - 1;
	instance->pid = task->pid;
	instance->tid = task->tid;
	instance->start_ns = window->start_ns;
	instance->end_ns = sample->time_ns;
	EACH_LANE(lane)
	instance->values[lane] = sample->values[lane] - window->values[lane];
	__sync_lock_test_and_set(&instance->number, number + 1);
}

static __always_inline void add_to_row(const struct engine_window *window,
				       const struct sample *sample, enum ending ending)
{
	struct engine_row *row = element(&rows, window->row - 1);
	const __u32 first = (window->row - 1) * (config.lanes + 1);

	if (!row)
		return;
	add_to_column(first, sample->time_ns - window->start_ns, ending);
	EACH_LANE(lane)
	add_to_column(first + 1 + lane, sample->values[lane] - window->values[lane], ending);
	if (ending == ENDING_CLOSED)
		count_one(&row->count);
	else
		count_one(&row->unfinished);
}

static __noinline void close_window(const struct cpu *cpu, struct engine_task *task,
				    struct engine_window *window, enum ending ending,
				    struct sample *sample)
{
	if (!window->row || !begin_edge(cpu, task, sample))
		return;
	/* One that the gate was closed for throughout is no instance. */
	if (window->gate_was_open || ONCE(cpu->open) || window->epoch != state.epoch) {
		add_to_row(window, sample, ending);
		if (config.has_regions && window->row > config.region_row &&
		    ending == ENDING_CLOSED && !task->rehearsal)
			keep_instance(task, window, sample);
	}
	if (!--task->windows)
		EACH_LANE(lane)
	task->lanes[lane].inside += sample->values[lane] - task->lanes[lane].entered;
	window->row = 0;
	ONCE(task->busy) = 0;
}

/* What the programs call. Being global, each is verified once. */
/* NOLINTBEGIN(misc-definitions-in-headers) */
int open_place(__u32 slot, __u32 place, __u32 row);
int close_place(__u32 slot, __u32 place, __u32 ending);

__noinline int close_place(__u32 slot, __u32 place, __u32 ending)
{
	const struct cpu *cpu = element(&cpus, 0);
	struct engine_task *task = element(&tasks, slot);
	struct engine_window *window = task ? window_at(task, place) : NULL;
	struct sample sample;

	if (cpu && window)
		close_window(cpu, task, window, ending, &sample);
	return 0;
}

/* A window that is still in that place never closed. */
__noinline int open_place(__u32 slot, __u32 place, __u32 row)
{
	const struct cpu *cpu = element(&cpus, 0);
	struct engine_task *task = element(&tasks, slot);
	struct engine_window *window = task ? window_at(task, place) : NULL;
	struct sample sample;

	if (!cpu || !window)
		return 0;
	if (window->row)
		close_window(cpu, task, window, ENDING_UNFINISHED, &sample);
	if (!window->row)
		open_window(cpu, task, window, row, &sample);
	return 0;
}
/* NOLINTEND(misc-definitions-in-headers) */

/* For an exit or an exec: the windows from `first` on will never close. */
static __always_inline void abandon_windows(struct engine_task *task, __u32 first)
{
	for (__u32 place = first; place < config.places; place++)
		close_place(task->slot, place, ENDING_UNFINISHED);
	task->region_depth = task->opening = 0;
}
