/* Splits the hits of events. A hit belongs to the task that the engine's lanes give it to. */
#pragma once

#include "kernel/engine/bpf/split/common_keys.h"
#include "kernel/engine/bpf/split/fields.h"

/* For HOOK_LANE: what each slot's task had published when it was last seen. */
struct lane_mark {
	__u64 birth_ns, published;
};

MAP(lane_marks, ARRAY, 0, 4, sizeof(struct lane_mark), 1);

static __always_inline __u32 subject_of(void *context)
{
	return split.subjects > 1 ? (__u32)bpf_get_attach_cookie(context) % ENGINE_EVENT_LANES : 0;
}

static __always_inline struct lane *lane_of(struct engine_task *task, __u32 subject)
{
	const __u64 lane = loaded(split.lanes[subject % ENGINE_EVENT_LANES]);

	return lane < config.event_lanes ? &task->lanes[lane] : NULL;
}

/* At a switch, the engine's own hook may have run first. NULL if the hit does not count. */
static __always_inline struct engine_task *task_of_hit(const struct cpu *cpu, bool at_switch)
{
	if (!cpu || !ONCE(cpu->open) || !state.ready)
		return NULL;
	struct engine_task *task = element(
		&tasks,
		(at_switch && cpu->current != bpf_get_current_task() ? cpu->left : cpu->slot) - 1);

	return task && !task->calibration_row ? task : NULL;
}

static __always_inline bool is_inside(const struct engine_task *task)
{
	return !config.narrowed || task->windows;
}

/*
 * If another tool had a syscall's tracepoint first, that fires before the engine opens the call's
 * window, which counts the hit all the same. Returns that window's row plus one, or 0.
 */
static __always_inline __u32 row_being_entered(const void *record, const struct engine_task *task,
					       __u32 subject)
{
	enum {
		NUMBER_OFFSET = 8 /* in the record of each of those tracepoints */
	};
	const __u64 lane = split.lanes[subject % ENGINE_EVENT_LANES];

	if (!config.has_syscalls || !config.entry_lanes || task->in_syscall ||
	    lane >= config.event_lanes || !(config.entry_lanes >> lane & 1))
		return 0;
	if (in_32_bit_syscall(bpf_get_current_task_btf()))
		return config.foreign_row;
	const __u64 number = loaded(*(const __u32 *)((const char *)record + NUMBER_OFFSET));

	return number < ENGINE_SYSCALLS ? config.syscall_rows[number] : 0;
}

/* `record` is NULL for an event that has no fields. Returns NULL if the hit is not to be counted.
 */
static __always_inline struct split_hit *describe_hit(void *context, const void *record,
						      const struct engine_task *task, __u32 subject,
						      __u32 entered_row)
{
	struct split_hit *hit = element(&split_hits, 0);

	if (!hit)
		return NULL;
	hit->subject = subject;
	hit->figures.count = 1;
	if (record)
		read_fields(hit, record);
	read_common_keys(context, hit, 0, task);
	EACH_KEY(key)
	{
		if (split.keys[key].source == SPLIT_WINDOW && entered_row)
			hit->values[key] = entered_row;
	}
	hash_hit(hit, 0);
	return hit;
}

static __always_inline void count_plain_hit(void *context, struct engine_task *task, __u32 subject)
{
	const struct split_hit *hit =
		task && is_inside(task) ? describe_hit(context, NULL, task, subject, 0) : NULL;

	if (hit)
		count_split_hit(hit, 0);
}

static __always_inline __u64 read_filtered_counter(void)
{
	return bpf_perf_event_read(
		&counters, ((__u64)bpf_get_smp_processor_id() * config.lanes + split.lanes[0]) &
				   BPF_F_INDEX_MASK);
}

/*
 * The kernel applies a filter after the programs have run. So each hit is held back, and counts if
 * the lane's counter has moved by the time of the next hit or reading.
 */
GLOBAL(settle_filtered_hit, __u64 counter)
{
	struct split_hit *hit = element(&split_hits, 0);

	/* A counter that cannot be read gives an error, which is no movement. */
	if (hit && (__s64)counter >= 0 && hit->counter != counter &&
	    __sync_lock_test_and_set(&hit->taken, 0))
		count_split_hit(hit, 0);
	return 0;
}

/* It returns 1, since 0 would hide the tracepoint from every other user of perf. */
PROGRAM("tracepoint", on_point, void *record)
{
	struct engine_task *task = task_of_hit(element(&cpus, 0), split.at_switch);
	const __u64 counter = split.is_filtered ? read_filtered_counter() : 0;
	struct split_hit *hit = element(&split_hits, 0);

	if (split.is_filtered && hit) {
		settle_filtered_hit(counter);
		release_hit(hit);
	}
	if (!task)
		return 1;
	const __u32 subject = subject_of(record);
	struct lane *lane = split.counts_lane ? lane_of(task, subject) : NULL;

	if (lane)
		count_one(&lane->total);
	const __u32 entered_row = row_being_entered(record, task, subject);

	if ((!is_inside(task) && !entered_row) ||
	    !(hit = describe_hit(record, record, task, subject, entered_row)))
		return 1;
	if (!split.is_filtered) {
		count_split_hit(hit, 0);
		return 1;
	}
	hit->counter = counter;
	barrier();
	ONCE(hit->taken) = 1;
	return 1;
}

PROGRAM("perf_event", on_sample, void *sample)
{
	count_plain_hit(sample, task_of_hit(element(&cpus, 0), false), subject_of(sample));
	return 0;
}

/* The task has just published its lanes. */
GLOBAL(count_lane_step, __u32 slot)
{
	struct engine_task *task = element(&tasks, slot);
	struct lane_mark *mark = element(&lane_marks, slot);
	const struct lane *lane = task && !task->calibration_row ? lane_of(task, 0) : NULL;

	/* Linux 6.1 verifies this even where nothing calls it, and it has no context for a site. */
	if (split.hook != HOOK_LANE || !lane || !mark)
		return 0;
	const __u64 published = ONCE(lane->published);
	const __u64 before = __sync_lock_test_and_set(&mark->published, published);
	const __u64 step =
		mark->birth_ns == task->birth_ns + 1 ? since(published, before) : published;
	const __u32 index = step ? take_hit() : SPLIT_SCRATCHES;
	struct split_hit *hit = element(&split_hits, index);

	mark->birth_ns = task->birth_ns + 1;
	if (!hit)
		return 0;
	hit->subject = 0;
	hit->figures.count = step;
	read_common_keys(NULL, hit, index, task);
	hash_hit(hit, index);
	count_split_hit(hit, index);
	release_hit(hit);
	return 0;
}

HOOK(sched_switch)
{
	const struct cpu *cpu = element(&cpus, 0);

	if (split.hook == HOOK_SWITCH)
		count_plain_hit((void *)arguments, task_of_hit(cpu, true), 0);
	else if (cpu && cpu->left)
		count_lane_step(cpu->left - 1);
	return 0;
}

HOOK(sched_process_exit)
{
	const struct cpu *cpu = element(&cpus, 0);
	const struct engine_task *task = cpu ? element(&tasks, cpu->left - 1) : NULL;

	(void)arguments;
	if (task && task->key == bpf_get_current_task())
		count_lane_step(task->slot);
	return 0;
}

/* evtop runs it on each visited CPU before it reads the rows. */
PROGRAM("raw_tp", flush, const __u64 *arguments)
{
	const struct cpu *cpu = element(&cpus, 0);

	(void)arguments;
	if (split.is_filtered)
		settle_filtered_hit(read_filtered_counter());
	else if (split.hook == HOOK_LANE && cpu && cpu->slot)
		count_lane_step(cpu->slot - 1);
	return 0;
}
