/* Switches and migrations: where counters change hands, and why they did. */
#pragma once

#include "kernel/engine/bpf/causes/hits.h"
#include "kernel/engine/bpf/hook_time.h"
#include "kernel/engine/bpf/lanes.h"

/* The fields of a task that only these programs read. */
struct task_struct___scheduled {
	unsigned int in_execve : 1;
	const __u64 *cpus_ptr;
} RELOCATED;

struct pt_regs___x86_result {
	unsigned long ax;
} RELOCATED;

struct pt_regs___arm64_result {
	__u64 regs[31], orig_x0;
} RELOCATED;

/* A task can be preempted on its way out of sched_yield, which has left its result by then. */
static __always_inline bool has_returned(const void *registers)
{
	enum {
		X86_NO_RESULT = -38 /* ENOSYS */
	};
	const struct pt_regs___x86_result *x86 = registers;
	const struct pt_regs___arm64_result *arm64 = registers;

	return is_x86() ? loaded(x86->ax) != (__u64)X86_NO_RESULT
			: loaded(arm64->regs[0]) != loaded(arm64->orig_x0);
}

/* A task that is leaving its CPU. */
struct leaving {
	const void *registers;
	__u64 call; /* the syscall that it is in, or at least ENGINE_SYSCALLS */
	enum wait_kind manner;
};

static __always_inline struct leaving describe_leaving(const __u64 *arguments)
{
	struct task_struct *previous = (void *)arguments[1];
	struct leaving leaving = { (const void *)bpf_task_pt_regs(previous), ENGINE_SYSCALLS,
				   WAIT_PREEMPTED };
	const bool forced = (__u8)arguments[0];

	if (previous->mm && !in_32_bit_syscall(previous))
		leaving.call = (__u32)REGISTER(leaving.registers, orig_ax, syscallno);
	if (!forced && arguments[3])
		leaving.manner = WAIT_BLOCKED;
	else if (!forced && leaving.call == config.yield_number && !has_returned(leaving.registers))
		leaving.manner = WAIT_YIELDED;
	return leaving;
}

/* Returns a hash of what it waits for. */
static __always_inline __u64 describe_switch(const __u64 *arguments, const struct leaving *leaving,
					     struct hit *hit)
{
	const struct task_struct *previous = (const void *)arguments[1],
				 *next = (const void *)arguments[2];

	if (is_idle(previous)) {
		hit->cause.kind = HIT_IDLE;
	} else if (leaving->manner == WAIT_YIELDED) {
		hit->cause.kind = HIT_YIELD;
	} else if (leaving->manner == WAIT_PREEMPTED) {
		hit->cause.kind = HIT_PREEMPTED;
		if (!is_idle(next) && !config.omits_preemptors)
			copy_name(hit->detail, next->comm);
	} else if (arguments[3] & TASK_IS_DEAD) {
		hit->cause.kind = HIT_EXIT;
	} else {
		__u64 call = leaving->call;

		/* Unwinding is dear, and some calls can sleep interruptibly in only one way. */
		barrier_var(call);
		hit->cause.kind = HIT_WAIT;
		return arguments[3] & TASK_IS_INTERRUPTIBLE && call < ENGINE_SYSCALLS &&
				       config.plain_syscalls[call]
			       ? call
			       : hash_stack_of_wait((void *)arguments, &hit->cause,
						    leaving->registers, call);
	}
	return 0;
}

/* The gate may open while the task waits, so its cause is found whatever the gate. */
static __always_inline void explain_switch(const __u64 *arguments, const struct leaving *leaving,
					   const struct cpu *cpu, struct engine_task *task)
{
	struct hit_scratch *scratch = new_hit(HIT_OF_SWITCH, HIT_OF_SWITCH, task->pid);

	if (!scratch)
		return;
	if (enter_program(scratch, HIT_OF_SWITCH))
		read_user_registers(&scratch->snapshot.hit, leaving->registers);
	task->last_switch =
		1 + find_class((void *)arguments, HIT_OF_SWITCH,
			       describe_switch(arguments, leaving, &scratch->snapshot.hit));
	if (cpu->open)
		count_hit(task->last_switch - 1, HIT_OF_SWITCH);
}

static __always_inline bool is_allowed_here(const struct task_struct___scheduled *task)
{
	const __u32 cpu = bpf_get_smp_processor_id();
	__u64 word;

	bpf_probe_read_kernel(&word, sizeof(word), BPF_CORE_READ(task, cpus_ptr) + cpu / 64);
	return word >> cpu % 64 & 1;
}

/* It runs in whoever moves the task, so it is that stack which tells why. */
static __always_inline void explain_move(const __u64 *arguments, struct engine_task *task)
{
	const struct task_struct___scheduled *moved = (const void *)arguments[0];
	const struct hit_class *last = element(&hit_classes, task->last_switch - 1);
	struct hit_scratch *scratch = new_hit(HIT_OF_MIGRATION, HIT_OF_MIGRATION, 0);

	if (!scratch)
		return;
	struct hit *hit = &scratch->snapshot.hit;

	hit->cause.kind = HIT_MOVE;
	hit->cause.flags = BPF_CORE_READ_BITFIELD_PROBED(moved, in_execve) ? HIT_IN_EXEC : 0;
	hit->cause.flags |= (__u8)(is_allowed_here(moved) * HIT_ALLOWED_HERE);
	if (last) {
		hit->last_switch = task->last_switch;
		scratch->hash = hit_mix(last->hash, task->last_switch);
	}
	task->migration = 1 + find_class((void *)arguments, HIT_OF_MIGRATION,
					 hash_kernel_stack((void *)arguments, &hit->cause));
}

/* A migration is counted when the task next runs, as the kernel's own event is. */
static __always_inline void explain_arrival(const struct cpu *cpu, struct engine_task *task)
{
	if (!config.has_causes || !task->migration)
		return;
	if (wants_causes(cpu, task))
		count_hit(task->migration - 1, HIT_OF_MIGRATION);
	task->migration = 0;
}

/* One reading serves both tasks, so that nothing falls between them. */
GLOBAL(pass_bases, __u32 from_slot, __u32 to_slot)
{
	const struct engine_task *from = element(&tasks, from_slot);

	if (!from)
		return 0;
	struct engine_task *to = element(&tasks, to_slot);

	if (!to)
		return 0;
	EACH_LANE(lane)
		to->lanes[lane].base = from->lanes[lane].base;
	return 0;
}

/* Returns whether the CPU's counters were read. */
static __always_inline bool leave_cpu(const __u64 *arguments, const struct cpu *cpu,
				      struct engine_task *task)
{
	const bool was_read = stop_counting(cpu, task);
	const struct leaving leaving = config.has_causes || has_time() ? describe_leaving(arguments)
								       : (struct leaving){ 0 };
	struct engine_absence *absence = absence_of(task);

	if (was_read)
		tally(task, TALLY_SWITCH);
	task->last_switch = 0;
	if (wants_causes_when_open(task) &&
	    (was_read || (absence && leaving.manner == WAIT_BLOCKED)))
		explain_switch(arguments, &leaving, cpu, task);
	publish(task->slot);
	if (absence && !(arguments[3] & TASK_IS_DEAD)) {
		absence->class = refer_to_class(task->last_switch - 1);
		begin_absence(absence, (const void *)arguments[1], leaving.manner,
			      was_read ? cpu->pass_ns : bpf_ktime_get_ns());
	}
	return was_read;
}

REPLACEABLE_HOOK(sched_switch)
{
	const struct task_struct *previous = (const void *)arguments[1],
				 *next = (const void *)arguments[2];
	struct cpu *cpu = element(&cpus, 0);
	struct engine_task *out, *in;
	bool was_read = false;

	if (!cpu)
		return 0;
	const __u64 start_ns = start_timing(cpu);

	if (books_waits()) {
		note_turn(cpu, previous);
		/* No interrupt lasts over a switch, even if its end was not seen. */
		cpu->interrupts = (struct interrupts){ 0 };
	}
	out = task_on_cpu(cpu, previous);
	cpu->left = out ? out->slot + 1 : 0;
	if (out)
		was_read = leave_cpu(arguments, cpu, out);
	in = task_on_cpu(cpu, next);
	if (in) {
		if (gate_is_open(cpu, in)) {
			if (in->running)
				note_lost_stretch(in);
			if (was_read)
				pass_bases(out->slot, in->slot);
			else
				advance_lanes(in->slot, 0);
		}
		end_absence(cpu, in, next, previous);
		mark_running(in);
		explain_arrival(cpu, in);
	}
	/* The compiler would join two pointers with an or, which the verifier refuses. */
	if (loaded(out != NULL) || loaded(in != NULL))
		stop_timing(start_ns);
	/* Last, since evtop may clear a dead task's slot at once. */
	if (out && arguments[3] & TASK_IS_DEAD)
		mark_dead(cpu, out);
	return 0;
}

/* An interrupt's hook may have come first, so only the task can tell whether it has been started.
 */
REPLACEABLE_HOOK(sched_exit_tp)
{
	struct cpu *cpu;
	struct engine_task *task = current_task_on(&cpu);

	(void)arguments;
	if (!task)
		return 0;
	if (!runs_here(task))
		start_late(cpu, task);
	explain_arrival(cpu, task);
	return 0;
}

HOOK(sched_migrate_task)
{
	struct engine_task *task = find_task((const void *)arguments[0]);

	/* A task that is "moved" to where it is has not migrated. */
	if (task && state.causes && (__u32)arguments[1] != task_cpu((const void *)arguments[0])) {
		note_move(task, (const void *)arguments[0], (__u32)arguments[1]);
		explain_move(arguments, task);
	}
	return 0;
}
