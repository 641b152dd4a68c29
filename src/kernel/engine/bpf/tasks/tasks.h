/* Which tasks are followed, and the slot of each. */
#pragma once

#include "kernel/engine/bpf/tasks/match.h"
#include "kernel/engine/bpf/visited.h"

static __always_inline __s32 visible_id(const struct task_struct *task)
{
	const struct upid number = number_at(BPF_CORE_READ(task, thread_pid), state.pid_level);

	return number.namespace == state.pid_namespace ? number.nr : 0;
}

static __always_inline struct engine_task *take_slot(void)
{
	__u32 slot = config.slots;
	struct engine_task *task;

	if (bpf_map_pop_elem(&free_slots, &slot) && ONCE(state.used) < config.slots)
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

/* No other program finds it before list_task(). */
static __always_inline struct engine_task *new_task(const struct task_struct *kernel_task)
{
	struct engine_task *task = take_slot();

	if (!task)
		return NULL;
	task->key = (__u64)kernel_task;
	task->tid = visible_id(kernel_task);
	task->pid = visible_id(BPF_CORE_READ(kernel_task, group_leader));
	task->birth_ns = BPF_CORE_READ(kernel_task, start_boottime);
	task->process_birth_ns = BPF_CORE_READ(kernel_task, group_leader, start_boottime);
	task->cpu = ~0U;
	task->runtime_ns = BPF_CORE_READ(kernel_task, se.sum_exec_runtime);
	if (bpf_core_field_exists(kernel_task->sched_info))
		task->run_delay_ns = BPF_CORE_READ(kernel_task, sched_info.run_delay);
	bpf_core_read(task->comm, sizeof(task->comm), &kernel_task->comm);
	return task;
}

static __always_inline bool list_task(struct engine_task *task, __u64 flags)
{
	enum {
		LISTED_MEANWHILE = -17 /* EEXIST */
	};
	const int code = (int)bpf_map_update_elem(&slots, &task->key, &task->slot, flags);

	if (code && code != LISTED_MEANWHILE)
		count_one(&state.lost_tasks);
	__sync_lock_test_and_set(&task->state, code ? SLOT_DEAD : SLOT_LIVE);
	return !code;
}

static __always_inline struct engine_task *find_task(const struct task_struct *kernel_task)
{
	const __u64 key = (__u64)kernel_task;
	const __u32 *slot = bpf_map_lookup_elem(&slots, &key);

	return slot ? element(&tasks, *slot) : NULL;
}

/* With BPF_ANY, it replaces an earlier task at that address. */
static __noinline struct engine_task *start_following(const struct task_struct *kernel_task,
						      __u64 flags)
{
	struct engine_task *task = new_task(kernel_task);

	return !task || list_task(task, flags) ? task : find_task(kernel_task);
}

/* The task whose id stands for this one in the map `wanted`. */
static __always_inline const struct task_struct *named_for(const struct task_struct *task)
{
	return config.follow == FOLLOW_THREADS ? task : BPF_CORE_READ(task, group_leader);
}

/* It is followed if it matches too. */
static __always_inline bool is_in_target(const struct task_struct *task)
{
	if (config.follow == FOLLOW_ALL)
		return true;
	if (config.follow == FOLLOW_HELD || (BPF_CORE_READ(task, flags) & TASK_IS_EXITING))
		return false;
	const struct task_struct *named = named_for(task);
	const __u64 *born_by_ns = element(&wanted, (__u32)visible_id(named));

	return born_by_ns && BPF_CORE_READ(named, start_boottime) <= *born_by_ns;
}

static __always_inline void note_current(struct cpu *cpu, const struct task_struct *kernel_task,
					 const struct engine_task *task)
{
	if (task)
		note_visit();
	cpu->slot = task ? task->slot + 1 : 0;
	ONCE(cpu->current) = (__u64)kernel_task;
}

/* For a task that is not running, and has ceased to match. Two programs may try this at once. */
static __always_inline void drop_task(struct engine_task *task)
{
	if (bpf_map_delete_elem(&slots, &task->key))
		return;
	task->unmatched = 1;
	__sync_lock_test_and_set(&task->state, SLOT_DEAD);
}

/* One that is in the middle of a window's edge still needs its slot. */
static __always_inline bool may_drop(const struct engine_task *task)
{
	return !ONCE(task->busy) && !task->calibration_row;
}

static __noinline struct engine_task *find_new_current(struct cpu *cpu,
						       const struct task_struct *kernel_task)
{
	struct engine_task *task = find_task(kernel_task);

	if (matches(kernel_task)) {
		if (!task && is_in_target(kernel_task))
			task = start_following(kernel_task, BPF_NOEXIST);
	} else if (task && may_drop(task)) {
		drop_task(task);
		task = NULL;
	}
	note_current(cpu, kernel_task, task);
	return task;
}

/* For a task that is on this CPU, or is coming onto it. NULL if it is not followed. */
static __always_inline struct engine_task *task_on_cpu(struct cpu *cpu,
						       const struct task_struct *kernel_task)
{
	if (!state.ready)
		return NULL;
	if (cpu->current == (__u64)kernel_task) {
		struct engine_task *task = element(&tasks, cpu->slot - 1);

		if (!task || task->key == (__u64)kernel_task)
			return task;
	}
	return find_new_current(cpu, kernel_task);
}

/* Sets *cpu, which is never NULL if there is a task. */
static __always_inline struct engine_task *current_task_on(struct cpu **cpu)
{
	*cpu = element(&cpus, 0);
	return *cpu ? task_on_cpu(*cpu, bpf_get_current_task_btf()) : NULL;
}

static __always_inline struct engine_task *current_task(void)
{
	struct cpu *cpu;

	return current_task_on(&cpu);
}

/* For a hook that can fire inside a switch, when the CPU is already noted as the next task's. */
static __always_inline struct engine_task *current_or_leaving_task(void)
{
	if (state.ready && is_switching_out())
		return find_task(bpf_get_current_task_btf());
	return current_task();
}

static __always_inline bool gate_is_open(const struct cpu *cpu, const struct engine_task *task)
{
	return ONCE(cpu->open) || task->calibration_row;
}

static __always_inline void mark_dead(struct cpu *cpu, struct engine_task *task)
{
	if (cpu->slot == task->slot + 1)
		cpu->slot = 0;
	bpf_map_delete_elem(&slots, &task->key);
	__sync_lock_test_and_set(&task->state, SLOT_DEAD);
}
