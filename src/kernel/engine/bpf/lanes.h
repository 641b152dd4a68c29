/*
 * Shares each CPU's counters out among the tasks that run on it. Only a switch or a flush moves a
 * task's `total` and `base`; a window's edge just reads them, and reads again if it was
 * interrupted.
 *
 * No branch inside a loop over lanes may depend on a counter, since Linux 6.1 would verify each
 * combination of them apart. Masks stand in for such branches.
 */
#pragma once

#include "kernel/engine/bpf/cpu_time.h"
#include "kernel/engine/bpf/tasks/tasks.h"
#include "kernel/engine/bpf/time/absences.h"

/* That lane, or the first after the spare ones if no more of those are in use. */
static __always_inline __u32 lane_from(__u32 lane)
{
	if (!config.spare_lanes || lane < config.first_spare || lane >= config.event_lanes)
		return lane;
	/* By its sign, so that the verifier does not keep the states of each count apart. */
	return loaded(top_bit_mask((__u64)lane - ONCE(state.lanes_in_use))) ? lane
									    : config.event_lanes;
}

#define EACH_LANE(lane)                                                                            \
	for (__u32 lane = lane_from(0); (lane) < ENGINE_LANES && (lane) < config.lanes;            \
	     (lane) = lane_from((lane) + 1))

/* One pass over this CPU's counters. */
struct pass {
	__u64 time_ns, stolen_ns;
	__u64 first;  /* the counter of lane 0 */
	__u64 broken; /* as in struct engine_state */
};

static __always_inline struct pass begin_pass(void)
{
	const __u64 now_ns = bpf_ktime_get_ns();

	return (struct pass){ .first = (__u64)bpf_get_smp_processor_id() * config.lanes,
			      .time_ns = now_ns,
			      .stolen_ns = has_time() ? read_stolen_time(now_ns) : 0 };
}

static __always_inline __u64 read_counter(struct pass *pass, __u32 lane)
{
	enum {
		NO_COUNTER = 2, /* ENOENT */
		ERRNO_MAX = 4095
	};

	if (config.lane_kinds[lane] == LANE_RUNNING)
		return pass->time_ns - pass->stolen_ns;
	if (config.lane_kinds[lane] == LANE_STOLEN)
		return pass->stolen_ns;
	if (config.lane_kinds[lane] > LANE_MIGRATIONS)
		return config.lane_kinds[lane] == LANE_CLOCK ? pass->time_ns : 0;
	/* Pinned counters are never multiplexed, so the helper without times will do. */
	const __u64 value = bpf_perf_event_read(&counters, (pass->first + lane) & BPF_F_INDEX_MASK);
	const __u64 failed = top_bit_mask(value & ~(value + ERRNO_MAX));
	const __u64 other = value + NO_COUNTER;

	pass->broken |= (failed & top_bit_mask(other | -other) & 1) << lane;
	return value & ~failed;
}

static __always_inline void end_pass(const struct pass *pass)
{
	if (pass->broken)
		state.broken |= pass->broken;
}

/* Moves each `base` up to now. The step goes into `total` if the mask `counting` is all ones. */
GLOBAL(advance_lanes, __u32 slot, __u64 counting)
{
	struct engine_task *task = element(&tasks, slot);

	if (!task)
		return 0;
	__u64 *on_cpu =
		config.counts_by_cpu ? element(&cpu_totals, bpf_get_smp_processor_id()) : NULL;

	if (config.counts_by_cpu && !on_cpu)
		return 0;
	struct pass pass = begin_pass();

	EACH_LANE(index) {
		if (config.lane_kinds[index] == LANE_ADDED)
			continue;
		const __u64 value = read_counter(&pass, index);
		struct lane *lane = &task->lanes[index];
		const __u64 step = since(value, lane->base) & counting;

		if (on_cpu && config.lane_kinds[index] <= LANE_MIGRATIONS)
			__sync_fetch_and_add(&on_cpu[index], step);
		lane->total += step;
		lane->base = value;
	}
	end_pass(&pass);
	ONCE(task->lane_changes)++;
	return 0;
}

/* Adds one to each lane that has a bit in `lanes`. */
GLOBAL(add_to_lanes, __u32 slot, __u64 lanes)
{
	struct engine_task *task = element(&tasks, slot);

	if (!task)
		return 0;
	for (__u32 lane = 0; lane < ENGINE_EVENT_LANES && lane < config.event_lanes; lane++) {
		const __u64 rest = loaded(lanes >> lane);

		if (!rest)
			break;
		if (config.lane_kinds[lane] != LANE_ADDED)
			task->lanes[lane].total += rest & 1;
	}
	return 0;
}

static __always_inline void tally(const struct engine_task *task, enum engine_tally what)
{
	const __u64 lanes = ONCE(state.tallied[what]);

	if (lanes)
		add_to_lanes(task->slot, lanes);
}

static __always_inline bool runs_here(const struct engine_task *task)
{
	return task->running && task->cpu == bpf_get_smp_processor_id();
}

/* Unless the gate is closed, its bases must be this CPU's by now. */
static __always_inline void mark_running(struct engine_task *task)
{
	task->cpu = bpf_get_smp_processor_id();
	task->running = 1;
	ONCE(task->lane_changes)++;
}

static __always_inline void start_counting(struct engine_task *task)
{
	advance_lanes(task->slot, 0);
	mark_running(task);
}

/*
 * Some switches onto a CPU are not reported. The task's counters then start here, since what the
 * CPU counted before may be another task's. Without a hook at the end of every switch, `here` is
 * some time later, and that stretch is reported as lost. So is a turn elsewhere that was not seen
 * to end.
 */
static __noinline void start_late(const struct cpu *cpu, struct engine_task *task)
{
	if (gate_is_open(cpu, task)) {
		if (!config.has_exit_hook || task->running)
			note_lost_stretch(task);
		if (task->cpu != ~0U && task->cpu != bpf_get_smp_processor_id())
			tally(task, TALLY_UNSEEN_MIGRATION);
		advance_lanes(task->slot, 0);
	}
	end_absence_late(task);
	mark_running(task);
}

/* Returns whether the gate is open, in which case the task's bases are the CPU's counters now. */
static __always_inline bool stop_counting(const struct cpu *cpu, struct engine_task *task)
{
	const bool open = gate_is_open(cpu, task);

	if (open) {
		const bool seen_to_start = runs_here(task);

		if (!seen_to_start)
			note_lost_stretch(task);
		advance_lanes(task->slot, mask_if(seen_to_start));
	}
	if (!runs_here(task))
		end_absence_late(task);
	add_cpu_time(task, open);
	task->running = 0;
	return open;
}

/* Only if config.narrowed. */
static __always_inline struct window_lane *window_lanes(struct engine_task *task)
{
	return (struct window_lane *)&task->lanes[config.lanes];
}

/* Returns 0 if the task was caught in the middle of an edge; its next switch will do it. */
GLOBAL(publish, __u32 slot)
{
	struct engine_task *task = element(&tasks, slot);

	if (!task || ONCE(task->busy) || task->calibration_row)
		return 0;
	const __u64 in_window = mask_if(task->windows);

	EACH_LANE(index) {
		struct lane *lane = &task->lanes[index];

		lane->published = config.narrowed ? window_lanes(task)[index].inside +
							    (lane->total & in_window)
						  : lane->total;
	}
	__sync_fetch_and_add(&task->version, 1);
	return 1;
}

/* For the running task. */
static __always_inline void stop_following(struct cpu *cpu, struct engine_task *task)
{
	/* From here on, no switch or flush finds it. */
	bpf_map_delete_elem(&slots, &task->key);
	ONCE(cpu->slot) = 0;
	cpu->left = task->slot + 1;
	stop_counting(cpu, task);
	publish(task->slot);
	mark_dead(cpu, task);
}
