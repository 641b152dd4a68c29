/*
 * Counts switches, faults and migrations by what led to them. A hit costs a hash and an increment;
 * only the first of its class sends evtop the stacks, from which it finds the cause and the site.
 */
#pragma once

#include "kernel/engine/bpf/mappings.h"
#include "kernel/engine/bpf/tasks.h"

/* One for each CPU and subject. engine.bpf.c says why that is enough. */
struct hit_scratch {
	struct hit hit;
	__u64 kernel[HIT_KERNEL_FRAMES];
	__u64 user[HIT_SCANNED_BYTES / sizeof(__u64)];
};

MAP(scratches, PERCPU_ARRAY, 0, 4, sizeof(struct hit_scratch), HIT_SUBJECTS);
SHARED_ARRAY(hit_classes, struct hit_class, 1);
SHARED_ARRAY(hit_causes, struct hit_cause, 1);
SHARED_ARRAY(hit_routes, __u64, 1);
SHARED_ARRAY(kernel_name, struct kernel_name, 1);

/* Names a kernel address, even for a user from whom /proc/kallsyms hides the addresses. */
PROGRAM("raw_tp", name_address, const __u64 *arguments)
{
	struct kernel_name *name = element(&kernel_name, 0);
	__u64 address = arguments[0];

	return !name ||
	       bpf_snprintf(name->text, sizeof(name->text), (const char *)config.name_format,
			    &address, sizeof(address)) < 0;
}

struct snapshot_ring {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1 << 16); /* of a model, which libbpf makes and drops */
};

/* The ring is large, so evtop puts it here only when it starts to gather causes. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(key_size, 4);
	__uint(max_entries, 1);
	__array(values, struct snapshot_ring);
} snapshots SEC(".maps");

/* A blank hit, in this CPU's scratch. NULL cannot happen. */
static __always_inline struct hit *new_hit(enum hit_subject subject, __s32 pid)
{
	struct hit_scratch *scratch = element(&scratches, subject);

	if (!scratch)
		return NULL;
	__builtin_memset(&scratch->hit, 0, sizeof(scratch->hit));
	scratch->hit.subject = subject;
	scratch->hit.pid = pid;
	return &scratch->hit;
}

static __always_inline __u64 mix(__u64 hash, __u64 word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 29;
}

static __always_inline bool wants_causes(const struct cpu *cpu, const struct engine_task *task)
{
	return config.has_causes && state.causes && cpu->open && !task->calibration_row &&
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
GLOBAL(hash_callers, __u32 subject, __u64 stack, __u64 code, __u64 code_size)
{
	struct hit_scratch *scratch = element(&scratches, subject);
	__u64 hash = 0;

	/* A copy that fails has zeroed its buffer. */
	if (!scratch || !copy_stack(scratch->user, stack, sizeof(scratch->user)))
		return 0;
	for (__u64 i = 0; i < HIT_SCANNED_BYTES / sizeof(__u64); i++)
		if (scratch->user[i] - code < code_size)
			hash = mix(hash, (scratch->user[i] - code) ^ i << 48);
	return (long)hash;
}

static __always_inline void locate_in_program(struct hit *hit)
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

/* The same site in the same program hashes alike in every process, wherever it was loaded. */
static __always_inline __u64 hash_site(const struct hit *hit)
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
	struct hit_scratch *scratch = element(&scratches, subject);
	__u64 hash = 0;

	if (scratch && bpf_get_stack(context, scratch->kernel, sizeof(scratch->kernel), 0) > 0)
		for (__u32 i = 0; i < HIT_KERNEL_FRAMES; i++)
			hash = mix(hash, scratch->kernel[i]);
	return hash;
}

static __always_inline bool send_snapshot(void *context, const struct hit *hit, __u32 class)
{
	void *ring = element(&snapshots, 0);
	struct hit_snapshot *snapshot =
		ring ? bpf_ringbuf_reserve(ring, sizeof(*snapshot), 0) : NULL;

	if (!snapshot)
		return false;
	snapshot->hit = *hit;
	snapshot->class = class;
	snapshot->time_ns = bpf_ktime_get_ns();
	/* It zeroes what it does not fill. */
	bpf_get_stack(context, snapshot->kernel, sizeof(snapshot->kernel), 0);
	snapshot->stack_size =
		hit->sp ? copy_stack(snapshot->stack, hit->sp, sizeof(snapshot->stack)) : 0;
	bpf_ringbuf_submit(snapshot, bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA) > HIT_RING_BYTES / 8
					     ? BPF_RB_FORCE_WAKEUP
					     : BPF_RB_NO_WAKEUP);
	return true;
}

/* Returns HIT_CLASSES if there is no room. `hash` is of what the hit does not itself tell. */
static __noinline __u32 find_class(void *context, const struct hit *hit, __u64 hash)
{
	const __u64 *detail = (const __u64 *)hit->detail;

	hash = mix(mix(hash, hash_site(hit)),
		   hit->subject | (__u64)hit->kind << 8 | (__u64)hit->flags << 16);
	for (__u32 i = 0; i < sizeof(hit->detail) / sizeof(__u64); i++)
		hash = mix(hash, detail[i]);
	hash |= 1ULL << 63;
	for (__u32 step = 0; step < 6; step++) {
		const __u32 index = (__u32)(hash + step) % HIT_CLASSES;
		struct hit_class *class = element(&hit_classes, index);
		__u64 found = class ? ONCE(class->hash) : 1;

		if (!found && !(found = __sync_val_compare_and_swap(&class->hash, 0, hash))) {
			if (send_snapshot(context, hit, index))
				return index;
			ONCE(class->hash) = 0;
			break;
		}
		if (found == hash)
			return index;
	}
	return HIT_CLASSES;
}

static __always_inline void count_hit(__u32 index, enum hit_subject subject)
{
	struct hit_class *class = element(&hit_classes, index);

	count_one(class ? &class->hits : &state.unexplained[subject]);
}
