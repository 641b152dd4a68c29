/* Page faults, and what kind of memory each was for. */
#pragma once

#include "kernel/engine/bpf/hits.h"

/*
 * A fault that was seen to start and never to end has failed. By now only its address is known.
 * This also runs at a task's exit, which can be preempted, so it keeps out of the CPU's scratch.
 */
static __noinline void explain_failed_fault(void *context, struct engine_task *task)
{
	if (!config.has_causes || !task->fault_pending)
		return;
	struct hit hit = { .subject = HIT_OF_FAULT,
			   .kind = HIT_INVALID,
			   .pid = task->pid,
			   .flags = (__u8)(task->fault_pending & HIT_IN_KERNEL),
			   .ip = task->fault_ip };

	task->fault_pending = 0;
	count_hit(find_class(context, &hit, 0), HIT_OF_FAULT);
}

struct fault {
	struct hit *hit;
	__u64 address, present;
};

/*
 * Off x86, a page is known to be there only if it can be read. A child's pages may be unreadable
 * until their first use, so in memory that came through a fork that test proves nothing.
 */
static __always_inline bool may_hide_pages(const struct vm_area_struct *mapping)
{
	const struct anon_vma *pages = BPF_CORE_READ(mapping, anon_vma);

	return !is_x86() && pages && BPF_CORE_READ(pages, root) != pages;
}

static long describe_mapping(struct task_struct *task, struct vm_area_struct *mapping,
			     void *context)
{
	enum {
		SHARED = 0x8,
		GROWS_DOWN = 0x100,
		NEAR_STACK_POINTER = 256 * 1024
	};
	struct fault *fault = context;
	const unsigned char *name = BPF_CORE_READ(mapping, vm_file, f_path.dentry, d_name.name);
	const __u64 flags = BPF_CORE_READ(mapping, vm_flags);
	/* Another thread's stack is an ordinary mapping. */
	const bool stack =
		flags & GROWS_DOWN ||
		(fault->hit->sp >= mapping->vm_start && fault->hit->sp < mapping->vm_end &&
		 fault->address - fault->hit->sp + NEAR_STACK_POINTER / 2 < NEAR_STACK_POINTER);

	(void)task;
	if (name)
		bpf_probe_read_kernel_str(fault->hit->detail, sizeof(fault->hit->detail), name);
	if (fault->present && !(flags & SHARED))
		fault->hit->kind = HIT_COPY;
	else if (name)
		fault->hit->kind = HIT_FILE;
	else if (may_hide_pages(mapping))
		fault->hit->kind = HIT_TOUCH_OR_COPY;
	else
		fault->hit->kind = stack ? HIT_STACK : HIT_ANONYMOUS;
	return 0;
}

static __always_inline void explain_fault(void *context, struct engine_task *task, __u64 address,
					  bool major)
{
	struct hit *hit = new_hit(HIT_OF_FAULT, task->pid);
	struct fault fault = { hit, address, task->fault_pending & FAULT_PRESENT };

	if (!hit)
		return;
	hit->flags = (__u8)((task->fault_pending & HIT_IN_KERNEL) | (major ? HIT_MAJOR : 0));
	task->fault_pending = 0;
	locate_in_program(hit);
	bpf_find_vma(bpf_get_current_task_btf(), address, describe_mapping, &fault, 0);
	count_hit(find_class(context, hit, 0), HIT_OF_FAULT);
}

/*
 * Only x86's tracepoints, just before the software event, have the processor's account of a fault.
 */
static __always_inline int note_fault_code(const __u64 *arguments)
{
	struct engine_task *task = current_task();

	if (task)
		task->fault_code = (__u16)arguments[2];
	return 0;
}

HOOK(page_fault_user)
{
	return note_fault_code(arguments);
}

HOOK(page_fault_kernel)
{
	return note_fault_code(arguments);
}

static __always_inline bool is_present(const struct engine_task *task, __u64 address)
{
	enum {
		X86_WRITE_TO_PRESENT = 0x3
	};
	char byte;

	if (is_x86())
		return (task->fault_code & X86_WRITE_TO_PRESENT) == X86_WRITE_TO_PRESENT;
	return !bpf_probe_read_user(&byte, 1, (const void *)address);
}

/* Where the running task is in user mode, or 0 if it has none. */
static __always_inline __u64 user_ip(void)
{
	struct task_struct *current = bpf_get_current_task_btf();
	const void *registers = (const void *)bpf_task_pt_regs(current);

	return current->mm ? REGISTER(registers, ip, pc) : 0;
}

/*
 * On page-faults, minor-faults and major-faults. Its context is the registers, a period and the
 * address.
 */
PROGRAM("perf_event", on_fault, __u64 *context)
{
	enum {
		X86_CS = 17,
		X86_ADDRESS = 22,
		ARM64_STATE = 33,
		ARM64_ADDRESS = 35
	};
	const enum fault_event event = (enum fault_event)bpf_get_attach_cookie(context);
	struct cpu *cpu;
	struct engine_task *task = current_task_on(&cpu);
	__u64 address, in_user;

	if (!task)
		return 0;
	if (is_x86()) {
		address = ONCE(context[X86_ADDRESS]);
		in_user = ONCE(context[X86_CS]) & 3;
		__asm__ volatile(""); /* keeps the two branches' loads apart, for the verifier */
	} else {
		address = ONCE(context[ARM64_ADDRESS]);
		in_user = !(ONCE(context[ARM64_STATE]) & 0xf);
	}
	if (event != FAULT_STARTS) {
		if (task->fault_pending)
			explain_fault(context, task, address, event == FAULT_MAJOR);
		return 0;
	}
	explain_failed_fault(context, task);
	if (!wants_causes(cpu, task))
		return 0;
	task->fault_ip = user_ip();
	task->fault_pending = FAULT_PENDING | (in_user ? 0 : HIT_IN_KERNEL) |
			      (is_present(task, address) ? FAULT_PRESENT : 0);
	return 0;
}
