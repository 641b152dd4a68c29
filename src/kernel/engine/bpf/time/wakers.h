/*
 * Who ends a wait. After a timer or an interrupt, the current task is only whoever was interrupted,
 * so hooks on those keep track of what the CPU is really doing.
 */
#pragma once

#include "kernel/engine/bpf/causes/hits.h"
#include "kernel/engine/bpf/time/absences.h"

enum {
	SOFTIRQ_NET_RX = 3,
	/* Finding the waker's site is dear, and a shorter wait than this is not worth it. */
	SITED_WAIT_NS = 50000,
};

struct irqaction {
	const char *name;
} RELOCATED;

static __always_inline struct interrupts *interrupts_here(void)
{
	struct cpu *cpu = element(&cpus, 0);

	return cpu ? &cpu->interrupts : NULL;
}

static __always_inline int note_timer(bool begins)
{
	struct interrupts *here = interrupts_here();

	if (here && (begins || here->timers))
		here->timers += begins ? 1 : -1;
	return 0;
}

#define TIMER_HOOK(name, begins)                                                                   \
	HOOK(name)                                                                                 \
	{                                                                                          \
		(void)arguments;                                                                   \
		return note_timer(begins);                                                         \
	}

TIMER_HOOK(hrtimer_expire_entry, true)
TIMER_HOOK(hrtimer_expire_exit, false)
TIMER_HOOK(timer_expire_entry, true)
TIMER_HOOK(timer_expire_exit, false)

HOOK(irq_handler_entry)
{
	struct interrupts *here = interrupts_here();

	if (here) {
		here->irq_name = (__u64)BPF_CORE_READ((const struct irqaction *)arguments[1], name);
		here->timers_under_irq = here->timers;
		here->timers = 0;
	}
	return 0;
}

HOOK(irq_handler_exit)
{
	struct interrupts *here = interrupts_here();

	(void)arguments;
	if (here && here->irq_name) {
		here->irq_name = 0;
		here->timers = here->timers_under_irq;
	}
	return 0;
}

/*
 * For the interrupts that have no hook. They run on a stack of their own, except that on x86 one
 * that comes in user mode takes the task's, as a fault does.
 */
static __always_inline enum wait_culprit judge_by_stack(const void *local)
{
	struct task_struct *current = bpf_get_current_task_btf();
	const void *registers = (const void *)bpf_task_pt_regs(current);

	if (is_idle(current) || loaded(local < current->stack) || loaded(local > registers))
		return BY_INTERRUPT;
	if (is_x86() && current->mm && !(current->flags & TASK_IS_EXITING) &&
	    (__s64)REGISTER(registers, orig_ax, syscallno) < 0)
		return BY_UNKNOWN;
	return BY_TASK;
}

static __always_inline enum wait_culprit find_context(const struct interrupts *here,
						      const void *local)
{
	if (here->timers)
		return BY_TIMER;
	if (here->irq_name)
		return BY_INTERRUPT;
	if (here->softirq)
		return here->softirq_is_senders ? BY_TASK : BY_INTERRUPT;
	return judge_by_stack(local);
}

/* A packet to this machine is delivered in a softirq, but by its sender and on its behalf. */
HOOK(softirq_raise)
{
	struct interrupts *here = interrupts_here();

	if (here && (__u32)arguments[0] == SOFTIRQ_NET_RX)
		here->sender =
			find_context(here, arguments) == BY_TASK ? bpf_get_current_task() : 0;
	return 0;
}

HOOK(softirq_entry)
{
	struct interrupts *here = interrupts_here();
	const bool delivers = (__u32)arguments[0] == SOFTIRQ_NET_RX;

	if (!here)
		return 0;
	here->softirq = (__u8)(arguments[0] + 1);
	here->softirq_is_senders = delivers && here->sender == bpf_get_current_task();
	if (delivers)
		here->sender = 0;
	return 0;
}

HOOK(softirq_exit)
{
	struct interrupts *here = interrupts_here();

	(void)arguments;
	if (here)
		here->softirq = 0;
	return 0;
}

static __always_inline __u32 find_waker_class(void *context)
{
	const struct task_struct *current = bpf_get_current_task_btf();
	struct hit_scratch *scratch =
		current->mm ? new_hit(HIT_OF_PLACE, HIT_OF_PLACE, visible_id(current->group_leader))
			    : NULL;

	if (!scratch || !enter_program(scratch, HIT_OF_PLACE))
		return 0;
	scratch->snapshot.hit.cause.kind = HIT_PLACE;
	read_user_registers(&scratch->snapshot.hit, current_registers());
	const __u32 class = find_class(context, HIT_OF_PLACE, 0);

	return class < HIT_SITES ? refer_to_class(class) : 0;
}

/* Unlike sched_wakeup, it runs in the waker, whichever CPU the task is woken on. */
REPLACEABLE_HOOK(sched_waking)
{
	const struct task_struct *woken = (const void *)arguments[0];
	const struct engine_task *task = find_task(woken);
	struct engine_absence *absence = task ? absence_of(task) : NULL;
	const struct interrupts *here = interrupts_here();

	if (!absence || !here)
		return 0;
	absence->woken_ns = bpf_ktime_get_ns();
	if (!books_waits() || (config.narrowed && !task->windows))
		return 0;
	struct engine_culprit *waker = &absence->waker;

	note_throttle(&absence->throttle, woken);
	*waker = (struct engine_culprit){ .kind = find_context(here, arguments) };
	if (waker->kind == BY_INTERRUPT && here->irq_name) {
		bpf_probe_read_kernel_str(waker->name, sizeof(waker->name),
					  (const char *)here->irq_name);
	} else if (waker->kind == BY_INTERRUPT && here->softirq) {
		copy_name(waker->name,
			  (const char *)config.softirq_names[(here->softirq - 1U) % SOFTIRQ_NAMES]);
	} else if (waker->kind == BY_TASK) {
		copy_name(waker->name, bpf_get_current_task_btf()->comm);
		if (absence->since_ns > ABSENCE_ENDING &&
		    absence->woken_ns - absence->left_ns >= SITED_WAIT_NS)
			waker->class = find_waker_class((void *)arguments);
	}
	return 0;
}
