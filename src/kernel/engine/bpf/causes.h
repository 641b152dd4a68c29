/*
 * Counts switches, faults and migrations by what led to them. A hit costs a hash and an increment;
 * only the first of its kind sends evtop the stacks, from which it finds the cause and the site.
 */
#pragma once

#include "kernel/engine/bpf/tasks.h"

/* What is hashed of the user's stack; see WHY_SCANNED_BYTES. */
struct scratch {
	__u64 kernel[WHY_KERNEL_FRAMES];
	__u64 user[WHY_SCANNED_BYTES / sizeof(__u64)];
};

/* NOLINTBEGIN(misc-definitions-in-headers) */
MAP(scratches, PERCPU_ARRAY, 0, 4, sizeof(struct scratch), WHY_SUBJECTS);
SHARED_ARRAY(why_slots, struct why_slot, WHY_SLOTS);

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, WHY_RING_BYTES);
} snapshots SEC(".maps");
/* NOLINTEND(misc-definitions-in-headers) */

static __always_inline __u64 mix(__u64 hash, __u64 word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 29;
}

static __always_inline bool asks_why(const struct cpu *cpu, const struct engine_task *task)
{
	return config.has_why && state.why && cpu->open && !task->rehearsal &&
	       (!config.narrowed || task->windows);
}

/* Copies up to a page boundary and then beyond, where the stack may end. Returns the size. */
static __always_inline __u32 copy_stack(void *to, __u64 from, const __u32 size)
{
	__u64 first = 4096 - (from & 4095);

	if (first >= size)
		return bpf_probe_read_user(to, size, (const void *)from) ? 0 : size;
	if (!bpf_probe_read_user(to, size, (const void *)from))
		return size;
	barrier_var(first);
	return first < size && !bpf_probe_read_user(to, (__u32)first, (const void *)from)
		       ? (__u32)first
		       : 0;
}

/*
 * Libraries lack frame pointers, so the program's call into one cannot be found here. But its
 * return address is among the words that point into the program's code, and so calls from
 * different places hash differently. Returns 0 if there is no such word.
 */
long hash_callers(__u32 subject, __u64 stack, __u64 code, __u64 code_size);
__noinline long hash_callers(__u32 subject, __u64 stack, __u64 code,
			     __u64 code_size) /* NOLINT(misc-definitions-in-headers) */
{
	struct scratch *scratch = element(&scratches, subject);
	__u64 hash = 0;

	/* A copy that fails has zeroed its buffer. */
	if (!scratch || !copy_stack(scratch->user, stack, sizeof(scratch->user)))
		return 0;
	for (__u64 i = 0; i < WHY_SCANNED_BYTES / sizeof(__u64); i++)
		if (scratch->user[i] - code < code_size)
			hash = mix(hash, (scratch->user[i] - code) ^ i << 48);
	return (long)hash;
}

static __always_inline void locate_in_program(struct why_hit *hit)
{
	enum {
		X86_VFORK = 58
	};
	const struct task_struct *current = bpf_get_current_task_btf();
	const struct mm_struct *memory = current->mm;
	const void *registers = (const void *)bpf_task_pt_regs((struct task_struct *)current);

	if (!memory)
		return;
	hit->ip = REGISTER(registers, ip, pc);
	hit->sp = REGISTER(registers, sp, sp);
	hit->frame_pointer = REGISTER(registers, bp, regs[29]);
	/* The child of vfork overwrites the stack, so on x86 the return address waits in rdi. */
	if (!is_x86() || REGISTER(registers, orig_ax, syscallno) == X86_VFORK)
		hit->link = REGISTER(registers, di, regs[30]);
	hit->code = memory->start_code;
	hit->code_size = memory->end_code - hit->code;
	hit->program = BPF_CORE_READ(memory, exe_file, f_inode, i_ino);
}

/* The same place in the same program hashes alike in every process, wherever it was loaded. */
static __always_inline __u64 hash_place(const struct why_hit *hit)
{
	__u64 callers;

	if (hit->ip - hit->code < hit->code_size)
		return mix(mix(hit->program, hit->code_size), hit->ip - hit->code);
	callers =
		hit->sp ? (__u64)hash_callers(hit->subject, hit->sp, hit->code, hit->code_size) : 0;
	if (hit->link - hit->code < hit->code_size)
		callers = mix(callers, hit->link - hit->code);
	if (callers)
		return mix(mix(mix(hit->program, hit->code_size), callers), hit->ip & 4095);
	return hit->ip ? mix((__u64)hit->pid, hit->ip) : 0;
}

static __always_inline __u64 hash_kernel_stack(void *context, __u32 subject)
{
	struct scratch *scratch = element(&scratches, subject);
	__u64 hash = 0;

	if (scratch && bpf_get_stack(context, scratch->kernel, sizeof(scratch->kernel), 0) > 0)
		for (__u32 i = 0; i < WHY_KERNEL_FRAMES; i++)
			hash = mix(hash, scratch->kernel[i]);
	return hash;
}

static __always_inline bool send_snapshot(void *context, const struct why_hit *hit, __u32 slot)
{
	struct why_snapshot *snapshot = bpf_ringbuf_reserve(&snapshots, sizeof(*snapshot), 0);

	if (!snapshot)
		return false;
	snapshot->hit = *hit;
	snapshot->slot = slot;
	snapshot->time_ns = bpf_ktime_get_ns();
	/* It zeroes what it does not fill. */
	bpf_get_stack(context, snapshot->kernel, sizeof(snapshot->kernel), 0);
	snapshot->stack_size =
		hit->sp ? copy_stack(snapshot->stack, hit->sp, sizeof(snapshot->stack)) : 0;
	bpf_ringbuf_submit(snapshot,
			   bpf_ringbuf_query(&snapshots, BPF_RB_AVAIL_DATA) > WHY_RING_BYTES / 8
				   ? BPF_RB_FORCE_WAKEUP
				   : BPF_RB_NO_WAKEUP);
	return true;
}

/*
 * Returns its slot, or WHY_SLOTS if there is no room. `hash` is what the hit does not itself tell.
 */
static __noinline __u32 find_slot(void *context, const struct why_hit *hit, __u64 hash)
{
	const __u64 *detail = (const __u64 *)hit->detail;

	hash = mix(mix(hash, hash_place(hit)),
		   hit->subject | (__u64)hit->kind << 8 | (__u64)hit->flags << 16);
	for (__u32 i = 0; i < sizeof(hit->detail) / sizeof(__u64); i++)
		hash = mix(hash, detail[i]);
	hash |= 1ULL << 63;
	for (__u32 step = 0; step < 6; step++) {
		const __u32 index = (__u32)(hash + step) % WHY_SLOTS;
		struct why_slot *slot = element(&why_slots, index);
		__u64 found = slot ? ONCE(slot->hash) : 1;

		if (!found && !(found = __sync_val_compare_and_swap(&slot->hash, 0, hash))) {
			if (send_snapshot(context, hit, index))
				return index;
			ONCE(slot->hash) = 0;
			break;
		}
		if (found == hash)
			return index;
	}
	return WHY_SLOTS;
}

static __always_inline void count_hit(__u32 index, enum why_subject subject)
{
	struct why_slot *slot = element(&why_slots, index);

	count_one(slot ? &slot->hits : &state.unexplained[subject]);
}

static __always_inline void explain_switch(const __u64 *arguments, struct engine_task *task)
{
	const struct task_struct *previous = (const void *)arguments[1],
				 *next = (const void *)arguments[2];
	const void *registers = (const void *)bpf_task_pt_regs((struct task_struct *)previous);
	struct why_hit hit = { .subject = WHY_SWITCH, .pid = task->pid };
	__u64 call = (__u32)REGISTER(registers, orig_ax, syscallno), hash = 0;
	const bool forced = (__u8)arguments[0], runnable = forced || !arguments[3];

	if (!previous->mm || in_32_bit_syscall(previous))
		call = ENGINE_SYSCALLS;
	locate_in_program(&hit);
	if (runnable && !forced && call == config.yield_number) {
		hit.kind = HIT_YIELD;
	} else if (runnable) {
		hit.kind = previous->flags & TASK_IS_IDLE && !task->tid ? HIT_IDLE : HIT_PREEMPTED;
		bpf_probe_read_kernel_str(hit.detail, sizeof(next->comm), next->comm);
	} else {
		/* Unwinding is the dear part, and some calls can sleep interruptibly in only one
		 * way. */
		barrier_var(call);
		hit.kind = HIT_WAIT;
		hash = arguments[3] & TASK_IS_INTERRUPTIBLE && call < ENGINE_SYSCALLS &&
				       config.plain_syscalls[call]
			       ? call
			       : hash_kernel_stack((void *)arguments, WHY_SWITCH);
	}
	task->last_switch = 1 + find_slot((void *)arguments, &hit, hash);
	count_hit(task->last_switch - 1, WHY_SWITCH);
}

/* It runs in whoever moves the task, so it is that stack which tells why. */
static __always_inline void explain_move(void *context, struct engine_task *task)
{
	const struct why_slot *last = element(&why_slots, task->last_switch - 1);
	const struct why_hit hit = { .subject = WHY_MIGRATION,
				     .kind = HIT_MOVE,
				     .last_switch = last ? task->last_switch : 0 };

	task->migration = 1 + find_slot(context, &hit,
					mix(hash_kernel_stack(context, WHY_MIGRATION),
					    last ? last->hash : 0));
}

/* A migration is counted when the task next runs, as the kernel's own event is. */
static __always_inline void explain_arrival(const struct cpu *cpu, struct engine_task *task)
{
	if (!config.has_why || !task->migration)
		return;
	if (asks_why(cpu, task))
		count_hit(task->migration - 1, WHY_MIGRATION);
	task->migration = 0;
}

/* A fault that was seen to start and never to end has failed. By now only its address is known. */
static __always_inline void explain_failed_fault(void *context, struct engine_task *task)
{
	if (!config.has_why || !task->fault_pending)
		return;
	struct why_hit hit = { .subject = WHY_FAULT,
			       .kind = HIT_INVALID,
			       .pid = task->pid,
			       .flags = (__u8)(task->fault_pending & HIT_IN_KERNEL),
			       .ip = task->fault_ip };

	task->fault_pending = 0;
	count_hit(find_slot(context, &hit, 0), WHY_FAULT);
}

struct fault {
	struct why_hit hit;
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
		(fault->hit.sp >= mapping->vm_start && fault->hit.sp < mapping->vm_end &&
		 fault->address - fault->hit.sp + NEAR_STACK_POINTER / 2 < NEAR_STACK_POINTER);

	(void)task;
	if (name)
		bpf_probe_read_kernel_str(fault->hit.detail, sizeof(fault->hit.detail), name);
	if (fault->present && !(flags & SHARED))
		fault->hit.kind = HIT_COPY;
	else if (name)
		fault->hit.kind = HIT_FILE;
	else if (may_hide_pages(mapping))
		fault->hit.kind = HIT_TOUCH_OR_COPY;
	else
		fault->hit.kind = stack ? HIT_STACK : HIT_ANONYMOUS;
	return 0;
}

static __always_inline void explain_fault(void *context, struct engine_task *task, __u64 address,
					  bool major)
{
	struct fault fault = { { .subject = WHY_FAULT, .pid = task->pid },
			       address,
			       task->fault_pending & FAULT_PRESENT };

	fault.hit.flags = (__u8)((task->fault_pending & HIT_IN_KERNEL) | (major ? HIT_MAJOR : 0));
	task->fault_pending = 0;
	locate_in_program(&fault.hit);
	bpf_find_vma(bpf_get_current_task_btf(), address, describe_mapping, &fault, 0);
	count_hit(find_slot(context, &fault.hit, 0), WHY_FAULT);
}
