/*
 * Splits a task's time away from the CPU when it comes back. How much of it was spent waiting for
 * a CPU is the scheduler's own figure, so a wake-up that was not seen costs only the waker's name.
 */
#pragma once

#include "kernel/engine/bpf/tasks/tasks.h"
#include "kernel/engine/bpf/time/throttle.h"
#include "kernel/engine/bpf/time/waits.h"

enum {
	/* A task may be woken just before it is seen to leave, and is then blocked for no longer.
	 */
	EARLY_WAKING_NS = 100000
};

/* NULL for a task whose time is not told: the idle task, one out of sight, and evtop itself. */
static __always_inline struct engine_absence *absence_of(const struct engine_task *task)
{
	return has_time() && task->tid && !task->calibration_row ? element(&absences, task->slot)
								 : NULL;
}

/* From here on evtop may cut it, so the task's lanes must stand still. */
static __always_inline void begin_absence(struct engine_absence *absence,
					  const struct task_struct *task, enum wait_kind kind,
					  __u64 now_ns)
{
	absence->kind = kind;
	absence->left_ns = now_ns;
	absence->delay_ns = task->sched_info.run_delay;
	absence->moved_from_behind[0] = 0;
	if (kind != WAIT_BLOCKED)
		note_throttle(&absence->throttle, task);
	__sync_lock_test_and_set(&absence->since_ns, now_ns);
}

/* It books absence->wait, whose key is set. */
static __always_inline void book_part(const struct engine_task *task,
				      struct engine_absence *absence, __u64 start_ns,
				      __u64 length_ns)
{
	absence->wait.ns = absence->wait.longest_ns = length_ns;
	absence->wait.count = 1;
	absence->wait.longest_start_ns = start_ns;
	book_everywhere(task);
}

/* The culprit in absence->wait is who had the CPU. The three times follow one another. */
GLOBAL(book_absence, __u32 slot, __u64 start_ns, __u64 blocked_ns, __u64 throttled_ns,
       __u64 queued_ns)
{
	const struct engine_task *task = element(&tasks, slot);
	struct engine_absence *absence = element(&absences, slot);

	if (!task || !absence)
		return 0;
	struct engine_wait_key *key = &absence->wait.key;

	key->class = absence->class;
	key->kind = absence->kind == WAIT_BLOCKED ? WAIT_WOKEN : absence->kind;
	if (queued_ns)
		book_part(task, absence, start_ns + blocked_ns + throttled_ns, queued_ns);
	key->kind = WAIT_THROTTLED;
	key->culprit = (struct engine_culprit){ .kind = BY_UNKNOWN };
	if (throttled_ns)
		book_part(task, absence, start_ns + blocked_ns, throttled_ns);
	key->kind = WAIT_BLOCKED;
	if (absence->woken_ns >= absence->left_ns || blocked_ns < EARLY_WAKING_NS)
		key->culprit = absence->waker;
	if (blocked_ns)
		book_part(task, absence, start_ns, blocked_ns);
	return 0;
}

/* `previous` is NULL if the switch was not seen. */
static __always_inline void blame_for_queue(const struct cpu *cpu, struct engine_absence *absence,
					    const struct task_struct *task,
					    const struct task_struct *previous, __u64 waited_ns)
{
	struct engine_culprit *culprit = &absence->wait.key.culprit;
	const __u64 elsewhere_ns =
		previous ? since(task->sched_info.run_delay, absence->delay_ns) : 0;
	const struct turn *turn =
		find_longest_turn(cpu, run_queue_of(task)->clock - waited_ns, waited_ns);

	*culprit = (struct engine_culprit){ .kind = BY_TASK };
	if (absence->moved_from_behind[0] && elsewhere_ns > waited_ns / 2)
		copy_name(culprit->name, absence->moved_from_behind);
	else if (turn)
		copy_name(culprit->name, turn->comm);
	else if (!previous)
		culprit->kind = BY_UNKNOWN;
	else if (is_idle(previous))
		culprit->kind = BY_IDLE_CPU;
	else
		copy_name(culprit->name, previous->comm);
}

/* At a switch, the scheduler has not yet added the last wait to its sum. */
static __always_inline __u64 delay_since_leaving(const struct engine_absence *absence,
						 const struct task_struct *task)
{
	const __u64 queued = task->sched_info.last_queued;

	return since(task->sched_info.run_delay, absence->delay_ns) +
	       (since(run_queue_of(task)->clock, queued) & mask_if(queued));
}

static __always_inline void add_waited(struct engine_task *task, enum time_lane lane, __u64 ns)
{
	if (ns)
		__sync_fetch_and_add(&task->lanes[config.event_lanes + lane].total, ns);
}

static __always_inline void split_absence(const struct cpu *cpu, struct engine_task *task,
					  struct engine_absence *absence,
					  const struct task_struct *kernel_task,
					  const struct task_struct *previous, __u64 since_ns)
{
	/* The time that it ran unseen is missing from its lane. */
	const __u64 whole_ns = since(cpu->pass_ns, since_ns);
	const __u64 ran_ns =
		least_of(whole_ns, since(kernel_task->se.sum_exec_runtime, task->runtime_ns) &
					   mask_if(!previous));
	const __u64 away_ns = whole_ns - ran_ns;
	/* A new task's time starts when it is first queued. */
	const bool was_queued = absence->kind == WAIT_PREEMPTED || absence->kind == WAIT_YIELDED;
	const __u64 waited_ns = least_of(away_ns, delay_since_leaving(absence, kernel_task) +
							  (away_ns & mask_if(was_queued)));
	const __u64 blocked_ns = (away_ns - waited_ns) & mask_if(absence->kind == WAIT_BLOCKED);

	task->lanes[config.event_lanes + TIME_RUNNING].total += ran_ns;
	add_waited(task, TIME_RUNNABLE, waited_ns);
	add_waited(task, TIME_BLOCKED, blocked_ns);
	if (!books_waits() || (config.narrowed && !task->windows))
		return;
	const __u64 throttled_ns = throttled_part(&absence->throttle, kernel_task, waited_ns);

	blame_for_queue(cpu, absence, kernel_task, previous, waited_ns);
	book_absence(task->slot, since_ns + away_ns - waited_ns - blocked_ns, blocked_ns,
		     throttled_ns, waited_ns - throttled_ns);
}

/* If the gate is open, this CPU's counters have just been read. */
static __always_inline void end_absence(const struct cpu *cpu, struct engine_task *task,
					const struct task_struct *kernel_task,
					const struct task_struct *previous)
{
	struct engine_absence *absence = absence_of(task);

	if (!absence)
		return;
	const __u64 since_ns = __sync_lock_test_and_set(&absence->since_ns, ABSENCE_ENDING);

	if (since_ns > ABSENCE_ENDING && gate_is_open(cpu, task))
		split_absence(cpu, task, absence, kernel_task, previous, since_ns);
	absence->waker = (struct engine_culprit){ .kind = BY_UNKNOWN };
	__sync_lock_test_and_set(&absence->since_ns, 0);
}

GLOBAL(end_unseen_absence, __u32 slot)
{
	struct engine_task *task = element(&tasks, slot);
	const struct cpu *cpu = element(&cpus, 0);

	if (task && cpu)
		end_absence(cpu, task, bpf_get_current_task_btf(), NULL);
	return 0;
}

/* For the running task, whose arrival was not seen. */
static __always_inline void end_absence_late(const struct engine_task *task)
{
	if (has_time())
		end_unseen_absence(task->slot);
}

/* For a task that is being moved to another CPU. */
static __always_inline void note_move(const struct engine_task *task,
				      const struct task_struct *kernel_task, __u32 cpu)
{
	struct engine_absence *absence = absence_of(task);
	const struct task_struct *running = absence ? run_queue_of(kernel_task)->curr : NULL;

	if (running && kernel_task->sched_info.run_delay != absence->delay_ns && !is_idle(running))
		copy_name(absence->moved_from_behind, running->comm);
	if (absence)
		move_throttle(&absence->throttle, kernel_task, cpu);
}
