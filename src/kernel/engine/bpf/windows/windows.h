/* A task's open windows, and what happens at their edges. */
#pragma once

#include "kernel/engine/bpf/lanes.h"
#include "kernel/engine/bpf/windows/rows.h"
#include "kernel/engine/bpf/windows/slowest.h"

/*
 * Sets `edge_ns` and each `edge` of the current task. If a switch has stopped its counters, the
 * edge is where they stopped.
 */
GLOBAL(read_edge, __u32 slot, __u64 open)
{
	struct engine_task *task = config.narrowed ? element(&tasks, slot) : NULL;

	if (!task)
		return 0;
	const __u64 counting = open & mask_if(task->running);
	struct pass pass = begin_pass();

	EACH_LANE(index) {
		const __u64 value = read_counter(&pass, index);
		const struct lane *lane = &task->lanes[index];

		window_lanes(task)[index].edge =
			ONCE(lane->total) + (since(value, ONCE(lane->base)) & counting);
	}
	const struct engine_absence *absence = task->running ? NULL : absence_of(task);

	task->edge_ns = absence ? absence->left_ns : pass.time_ns;
	end_pass(&pass);
	return 0;
}

/*
 * On success the task is `busy`, and its edge has been read. A tracepoint in an interrupt may find
 * it in the middle of another edge.
 */
static __always_inline bool begin_edge(const struct cpu *cpu, struct engine_task *task)
{
	if (!ONCE(task->busy)) {
		ONCE(task->busy) = 1;
		if (!runs_here(task) && !is_switching_out())
			start_late(cpu, task);
		for (int tries = 0; tries < 3; tries++) {
			const __u32 changes = ONCE(task->lane_changes);

			read_edge(task->slot, mask_if(gate_is_open(cpu, task)));
			if (changes == ONCE(task->lane_changes))
				return true;
		}
		ONCE(task->busy) = 0;
	}
	count_one(&state.lost_edges);
	return false;
}

static __always_inline void end_edge(struct engine_task *task)
{
	barrier();
	ONCE(task->busy) = 0;
}

static __always_inline void keep_instance(struct engine_task *task,
					  const struct engine_window *window)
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
	instance->end_ns = task->edge_ns;
	EACH_LANE(lane)
		instance->values[lane] = window_lanes(task)[lane].edge - window->values[lane];
	__sync_lock_test_and_set(&instance->number, number + 1);
}

static __always_inline void add_to_row(struct engine_task *task, const struct engine_window *window,
				       enum ending ending)
{
	struct engine_row *row = element(&rows, window->row - 1);
	const __u32 first = (window->row - 1) * (config.lanes + 1);

	if (!row)
		return;
	if (ending == ENDING_CLOSED)
		add_to_fine_bucket(window->row - 1, task->edge_ns - window->start_ns);
	if (config.has_regions && ending == ENDING_UNFINISHED && window->cut_ns) {
		add_to_column(first, window->cut_ns - window->start_ns, ending);
		EACH_LANE(lane)
			add_to_column(first + 1 + lane,
				      window->values[config.lanes + lane] - window->values[lane],
				      ending);
	} else {
		add_to_column(first, task->edge_ns - window->start_ns, ending);
		EACH_LANE(lane)
			add_to_column(first + 1 + lane,
				      since(window_lanes(task)[lane].edge, window->values[lane]),
				      ending);
	}
	if (ending == ENDING_CLOSED)
		count_one(&row->count);
	else
		count_one(&row->unfinished);
}

/* Does nothing if the place is free. */
GLOBAL(close_window, __u32 slot, __u32 place, __u32 ending)
{
	const struct cpu *cpu = element(&cpus, 0);
	struct engine_task *task = config.narrowed ? element(&tasks, slot) : NULL;
	struct engine_window *window = task ? window_at(task, place) : NULL;

	if (!cpu || !window || !window->row || !begin_edge(cpu, task))
		return 0;
	/* One that the gate was closed for throughout is no instance. */
	if (ending != ENDING_SUSPENDED && ending != ENDING_MISSED &&
	    (window->gate_was_open || ONCE(cpu->open) || window->epoch != state.epoch)) {
		if (config.has_syscalls && !place && ending == ENDING_CLOSED) {
			task->counted_row = window->row;
			task->counted_ns = task->edge_ns - window->start_ns;
		}
		add_to_row(task, window, ending);
		/* Only now, so that whoever has seen the instance finds it in the row. */
		if (ending == ENDING_CLOSED && !task->calibration_row)
			offer_slow(task, window, place);
		if (config.has_regions && window->row > config.region_row &&
		    ending == ENDING_CLOSED && !task->calibration_row)
			keep_instance(task, window);
	}
	const __u64 missed = mask_if(ending == ENDING_MISSED);

	if (!--task->windows)
		EACH_LANE(index) {
			struct window_lane *lane = &window_lanes(task)[index];

			lane->inside +=
				lane->edge - ((lane->edge - window->values[index]) & missed);
		}
	window->row = 0;
	end_edge(task);
	return 0;
}

/*
 * The hooks of a tracepoint run in the order in which they were added. So if another tool counted
 * syscalls first, a syscall's entry has been counted before its window can open. Such lanes
 * therefore start from where they stood when the syscall before returned.
 */
GLOBAL(note_syscall_return, __u32 slot)
{
	const struct cpu *cpu = element(&cpus, 0);
	struct engine_task *task = config.narrowed ? element(&tasks, slot) : NULL;

	if (!cpu || !task || !begin_edge(cpu, task))
		return 0;
	EACH_LANE(lane)
		window_lanes(task)[lane].last_return = window_lanes(task)[lane].edge;
	end_edge(task);
	return 0;
}

/* A window that is still in that place never closed. */
GLOBAL(open_window, __u32 slot, __u32 place, __u32 row)
{
	const struct cpu *cpu = element(&cpus, 0);
	struct engine_task *task = config.narrowed ? element(&tasks, slot) : NULL;
	struct engine_window *window = task ? window_at(task, place) : NULL;

	if (!cpu || !window)
		return 0;
	if (window->row)
		close_window(slot, place, ENDING_UNFINISHED);
	if (window->row || !begin_edge(cpu, task))
		return 0;
	const __u64 outermost = mask_if(!task->windows++);
	const __u64 of_syscall = mask_if(config.has_syscalls && !place);

	if (!state.entered && !task->calibration_row)
		state.entered = 1;
	window->row = task->calibration_row ? task->calibration_row : row + 1;
	window->epoch = state.epoch;
	window->gate_was_open = gate_is_open(cpu, task);
	window->start_ns = task->edge_ns;
	window->cut_ns = 0;
	EACH_LANE(index) {
		struct window_lane *lane = &window_lanes(task)[index];

		if (index < ENGINE_EVENT_LANES && config.entry_lanes >> index & 1)
			lane->edge -= (lane->edge - lane->last_return) & of_syscall;
		window->values[index] = lane->edge;
		lane->inside -= lane->edge & outermost;
	}
	end_edge(task);
	return 0;
}

/* For an exit or an exec: the windows from `first` on will never close. */
static __always_inline void end_unfinished_windows(struct engine_task *task, __u32 first)
{
	for (__u32 place = first; place < config.places; place++)
		close_window(task->slot, place, ENDING_UNFINISHED);
	task->region_depth = task->opening = 0;
}
