/*
 * Shares each CPU's counters out among the tasks that run on it. Only a switch or a flush moves a
 * task's `total` and `base`; a window's edge just reads them, and reads again if it was
 * interrupted.
 */
#pragma once

#include "kernel/engine/bpf/maps.h"

struct sample {
	__u64 time_ns;
	__u64 values[ENGINE_LANES];
};

/* All ones if the top bit is set, and otherwise 0. The barrier keeps it from becoming a branch. */
static __always_inline __u64 top_bit_mask(__u64 value)
{
	barrier_var(value);
	return (__u64)((__s64)value >> 63);
}

/* No branch depends on a counter: Linux 6.1 would verify each combination of them apart. */
static __always_inline void sample_cpu(struct sample *sample)
{
	const __u64 first = (__u64)bpf_get_smp_processor_id() * config.lanes;
	__u32 broken = 0;
	enum {
		NO_COUNTER = 2, /* ENOENT */
		ERRNO_MAX = 4095
	};

	sample->time_ns = bpf_ktime_get_ns();
	EACH_LANE(lane)
	{
		__u64 value = config.lane_kinds[lane] == LANE_CLOCK ? sample->time_ns : 0;

		/* Pinned counters are never multiplexed, so the helper without times will do. */
		if (config.lane_kinds[lane] <= LANE_MIGRATIONS) {
			value = bpf_perf_event_read(&counters, (first + lane) & BPF_F_INDEX_MASK);
			const __u64 failed = top_bit_mask(value & ~(value + ERRNO_MAX));
			const __u64 other = value + NO_COUNTER;

			broken |= (__u32)(failed & top_bit_mask(other | -other) & 1) << lane;
			value &= ~failed;
		}
		sample->values[lane] = value;
	}
	if (broken)
		state.broken |= broken;
}

static __always_inline bool is_open(const struct cpu *cpu, const struct engine_task *task)
{
	return ONCE(cpu->open) || task->rehearsal;
}

static __always_inline __s32 visible_id(const struct task_struct *task)
{
	const struct upid number = number_at(BPF_CORE_READ(task, thread_pid), state.pid_level);

	return number.namespace == state.pid_namespace ? number.nr : 0;
}

static __always_inline struct engine_task *take_slot(void)
{
	__u32 slot = ENGINE_TASKS;
	struct engine_task *task;

	if (bpf_map_pop_elem(&free_slots, &slot) && ONCE(state.used) < ENGINE_TASKS)
		slot = __sync_fetch_and_add(&state.used, 1);
	task = element(&tasks, slot);
	if (!task) {
		count_one(&state.lost_tasks);
		return NULL;
	}
	/* evtop has zeroed it. */
	task->slot = slot;
	return task;
}

static __noinline struct engine_task *adopt(const struct task_struct *kernel_task)
{
	struct engine_task *task = take_slot();

	if (!task)
		return NULL;
	task->key = (__u64)kernel_task;
	task->tid = visible_id(kernel_task);
	task->pid = visible_id(BPF_CORE_READ(kernel_task, group_leader));
	task->cpu = ~0U;
	bpf_core_read(task->comm, sizeof(task->comm), &kernel_task->comm);
	if (bpf_map_update_elem(&slots, &task->key, &task->slot, BPF_ANY)) {
		count_one(&state.lost_tasks);
		__sync_lock_test_and_set(&task->state, SLOT_DEAD);
		return NULL;
	}
	__sync_lock_test_and_set(&task->state, SLOT_LIVE);
	return task;
}

static __always_inline bool is_wanted(const struct task_struct *task)
{
	if (config.follow == FOLLOW_ALL)
		return true;
	if (config.follow == FOLLOW_HELD || (BPF_CORE_READ(task, flags) & TASK_IS_EXITING))
		return false;
	return element(&wanted, (__u32)visible_id(config.follow == FOLLOW_THREADS
							  ? task
							  : BPF_CORE_READ(task, group_leader)));
}

static __always_inline struct engine_task *look_up(const struct task_struct *kernel_task)
{
	const __u64 key = (__u64)kernel_task;
	const __u32 *slot = bpf_map_lookup_elem(&slots, &key);

	return slot ? element(&tasks, *slot) : NULL;
}

static __always_inline void note_current(struct cpu *cpu, const struct task_struct *kernel_task,
					 const struct engine_task *task)
{
	cpu->slot = task ? task->slot + 1 : 0;
	ONCE(cpu->current) = (__u64)kernel_task;
}

/* For a task that is on this CPU, or is coming onto it. NULL if it is not followed. */
static __noinline struct engine_task *meet(struct cpu *cpu, const struct task_struct *kernel_task)
{
	struct engine_task *task;

	if (!state.ready)
		return NULL;
	if (cpu->current == (__u64)kernel_task) {
		task = element(&tasks, cpu->slot - 1);
		if (!task || task->key == (__u64)kernel_task)
			return task;
	}
	task = look_up(kernel_task);
	if (!task && is_wanted(kernel_task))
		task = adopt(kernel_task);
	note_current(cpu, kernel_task, task);
	return task;
}

static __always_inline bool runs_here(const struct engine_task *task)
{
	return task->running && task->cpu == bpf_get_smp_processor_id();
}

static __always_inline void resume(struct engine_task *task, const struct sample *sample)
{
	EACH_LANE(lane)
	task->lanes[lane].base = sample->values[lane];
	task->cpu = bpf_get_smp_processor_id();
	task->running = 1;
	ONCE(task->switches)++;
}

/* A counter that was opened again after CPU hotplug starts from 0. */
static __always_inline __u64 since(__u64 now, __u64 before)
{
	const __u64 difference = now - before;

	return difference & ~top_bit_mask(difference);
}

static __always_inline void suspend(struct engine_task *task, const struct sample *sample)
{
	if (runs_here(task))
		EACH_LANE(lane)
	task->lanes[lane].total += since(sample->values[lane], task->lanes[lane].base);
	task->running = 0;
	ONCE(task->switches)++;
}

static __always_inline void add_to_lanes(struct engine_task *task, enum lane_kind kind)
{
	EACH_LANE(lane)
	if (config.lane_kinds[lane] == kind)
		task->lanes[lane].total++;
}

/*
 * Some switches onto a CPU are not reported. The task's counters then start here, since what the
 * CPU counted before may be another task's. Without a hook at the end of every switch, `here` is
 * some time later, and that stretch is reported as lost. `scratch` is the caller's because a chain
 * of calls has only 512 bytes of stack.
 */
static __noinline void catch_up(const struct cpu *cpu, struct engine_task *task,
				struct sample *scratch)
{
	*scratch = (struct sample){ 0 };
	if (is_open(cpu, task)) {
		if (!config.has_exit_hook)
			count_one(&state.lost_stretches);
		if (task->cpu != ~0U && task->cpu != bpf_get_smp_processor_id())
			add_to_lanes(task, LANE_MIGRATIONS);
		sample_cpu(scratch);
	}
	resume(task, scratch);
}

/* Returns false if the task was caught in the middle of an edge; its next switch will do it. */
static __always_inline bool publish(struct engine_task *task)
{
	const __u64 in_window = task->windows ? ~0ULL : 0;

	if (ONCE(task->busy) || task->rehearsal)
		return false;
	EACH_LANE(index)
	{
		struct lane *lane = &task->lanes[index];

		lane->published =
			config.narrowed ? lane->inside + ((lane->total - lane->entered) & in_window)
					: lane->total;
	}
	__sync_fetch_and_add(&task->version, 1);
	return true;
}

static __always_inline void retire(struct cpu *cpu, struct engine_task *task)
{
	cpu->slot = 0;
	bpf_map_delete_elem(&slots, &task->key);
	__sync_lock_test_and_set(&task->state, SLOT_DEAD);
}

/* The running task's own counters, now. False if it was interrupted every time. */
static __noinline bool sample_task(const struct cpu *cpu, const struct engine_task *task,
				   struct sample *sample)
{
	for (int tries = 0; tries < 3; tries++) {
		const __u32 switches = ONCE(task->switches);
		const __u64 counting = is_open(cpu, task) ? ~0ULL : 0;

		sample_cpu(sample);
		EACH_LANE(lane)
		sample->values[lane] =
			ONCE(task->lanes[lane].total) +
			(since(sample->values[lane], ONCE(task->lanes[lane].base)) & counting);
		if (switches == ONCE(task->switches))
			return true;
	}
	return false;
}
