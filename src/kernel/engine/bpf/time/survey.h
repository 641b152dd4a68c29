/*
 * Visits every task once, when evtop starts to tell time. One that sleeps through the run would
 * otherwise be missing, and the wait that any other is in would have no cause. It does so again
 * when sleepers have begun or ceased to match.
 */
#pragma once

#include "kernel/engine/bpf/causes/hits.h"
#include "kernel/engine/bpf/time/absences.h"

struct bpf_iter__task { /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
	struct task_struct *task;
} RELOCATED;

struct task_struct___placed {
	int on_cpu;
} RELOCATED;

static __always_inline bool is_on_cpu(const struct task_struct *task)
{
	const struct task_struct___placed *placed = (const void *)task;

	return bpf_core_field_exists(placed->on_cpu) ? BPF_CORE_READ_BITFIELD_PROBED(placed, on_cpu)
						     : task == bpf_get_current_task_btf();
}

/* The switches of the task may find it at any moment, and then it is theirs. */
static __always_inline struct engine_task *follow_absent(const struct task_struct *kernel_task)
{
	struct engine_task *task = new_task(kernel_task);
	struct engine_absence *absence = task ? absence_of(task) : NULL;

	if (absence)
		begin_absence(absence, kernel_task,
			      kernel_task->__state ? WAIT_BLOCKED : WAIT_PREEMPTED,
			      bpf_ktime_get_ns());
	if (!task || !list_task(task, BPF_NOEXIST))
		return NULL;
	/* Its exit has passed, so nothing else will end it. */
	if (kernel_task->flags & TASK_IS_EXITING && !is_on_cpu(kernel_task) &&
	    !bpf_map_delete_elem(&slots, &task->key))
		__sync_lock_test_and_set(&task->state, SLOT_DEAD);
	return task;
}

/* The class is the task's alone. */
static __always_inline __u32 find_class_of_sleeper(const struct engine_task *task,
						   struct task_struct *kernel_task, __u64 left_ns)
{
	struct hit_scratch *scratch = new_hit(HIT_SCRATCH_OF_SURVEY, HIT_OF_SWITCH, task->pid);
	const struct mm_struct *memory = kernel_task->mm;
	const __u64 hash = hit_mix(task->key, left_ns) | 1ULL << 63;
	const __u32 taken = (__u32)take_class(hash, 0, HIT_SITES), class = taken & ~CLASS_IS_NEW;

	if (!scratch || !(taken & CLASS_IS_NEW))
		return HIT_CLASSES;
	struct hit *hit = &scratch->snapshot.hit;

	hit->cause.kind = HIT_WAIT;
	hit->callers = CALLERS_ASLEEP;
	hit->slot = task->slot;
	bpf_get_task_stack(kernel_task, hit->cause.kernel, sizeof(hit->cause.kernel), 0);
	if (memory) {
		hit->code = memory->start_code;
		hit->code_size = memory->end_code - hit->code;
		read_user_registers(hit, (const void *)bpf_task_pt_regs(kernel_task));
	}
	const bool sent = send_snapshot(HIT_SCRATCH_OF_SURVEY, class);

	settle_class(class, sent ? hash : CLASS_FREE);
	return sent ? class : HIT_CLASSES;
}

PROGRAM("iter/task", survey, const struct bpf_iter__task *context)
{
	struct task_struct *kernel_task = context->task;

	if (!has_time() || !kernel_task || is_on_cpu(kernel_task) ||
	    kernel_task->flags & TASK_IS_EXITING)
		return 0;
	struct engine_task *task = find_task(kernel_task);

	if (!matches(kernel_task)) {
		if (task && may_drop(task))
			drop_task(task);
		return 0;
	}
	if (!task && is_in_target(kernel_task))
		task = follow_absent(kernel_task);
	struct engine_absence *absence = task ? absence_of(task) : NULL;

	if (!absence || absence->kind != WAIT_BLOCKED || absence->class || !kernel_task->__state)
		return 0;
	const __u64 left_ns = ONCE(absence->left_ns);
	const __u32 class = find_class_of_sleeper(task, kernel_task, left_ns);

	if (ONCE(absence->since_ns) > ABSENCE_ENDING && ONCE(absence->left_ns) == left_ns &&
	    !__sync_val_compare_and_swap(&absence->class, 0, refer_to_class(class)))
		task->last_switch = class + 1;
	return 0;
}
