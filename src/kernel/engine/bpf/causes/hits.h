/*
 * Counts switches, faults and migrations by what led to them. A hit costs a hash and an increment;
 * only the first of its class sends evtop the stacks, from which it names the cause and the site.
 * A hit that finds no room for its class, or for those stacks, is counted by its cause alone.
 */
#pragma once

#include "kernel/engine/bpf/causes/callers.h"
#include "kernel/engine/bpf/causes/kernel_stacks.h"
#include "kernel/engine/bpf/tasks/tasks.h"

SHARED_ARRAY(hit_classes, struct hit_class, 1);
SHARED_ARRAY(hit_causes, struct hit_cause, 1); /* of the classes from HIT_SITES on */
SHARED_ARRAY(kernel_name, struct kernel_name, 1);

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

enum {
	CLASS_PROBES = 8,
	/* evtop is woken when this much waits for it, or a class without a route has so many hits.
	 */
	WAKING_BYTES = HIT_RING_BYTES / 32,
	WAKING_HITS = 64,
};

/* Names a kernel address, even for a user from whom /proc/kallsyms hides the addresses. */
PROGRAM("raw_tp", name_address, const __u64 *arguments)
{
	struct kernel_name *name = element(&kernel_name, 0);
	__u64 address = arguments[0];

	return !name ||
	       bpf_snprintf(name->text, sizeof(name->text), (const char *)config.name_format,
			    &address, sizeof(address)) < 0;
}

/* This CPU's scratch, with a blank hit. NULL cannot happen. */
static __always_inline struct hit_scratch *new_hit(__u32 index, enum hit_subject subject, __s32 pid)
{
	struct hit_scratch *scratch = element(&scratches, index);

	if (!scratch)
		return NULL;
	struct hit *hit = &scratch->snapshot.hit;

	/* A kernel stack is fetched before it is used, and only `step_count` steps are. */
	__builtin_memset(&hit->pid, 0, offsetof(struct hit, steps) - offsetof(struct hit, pid));
	hit->cause.subject = subject;
	hit->cause.kind = hit->cause.flags = 0;
	hit->cause.kernel[0] = 0;
	hit->pid = pid;
	scratch->hash = scratch->snapshot.stack_size = 0;
	return scratch;
}

static __always_inline bool wants_causes_when_open(const struct engine_task *task)
{
	return config.has_causes && state.causes && !task->calibration_row &&
	       (!config.narrowed || task->windows);
}

static __always_inline bool wants_causes(const struct cpu *cpu, const struct engine_task *task)
{
	return wants_causes_when_open(task) && cpu->open;
}

enum {
	CLASS_IS_NEW = 1 << 30
};

/*
 * Looks among `count` classes from `first`. Returns the index of the one with that hash, or of a
 * free one that is now the caller's to set up, with CLASS_IS_NEW; or else HIT_CLASSES.
 */
GLOBAL(take_class, __u64 hash, __u32 first, __u32 count)
{
	for (__u32 probe = 0; probe < CLASS_PROBES; probe++) {
		const __u32 index = first + ((__u32)(hash + probe) & (count - 1));
		const struct hit_class *class = element(&hit_classes, index);

		if (class && ONCE(class->hash) == hash)
			return index;
	}
	/* Threads reach a new site together, and the one that loses a class needs the next. */
	for (__u32 probe = 0; probe < CLASS_PROBES; probe++) {
		const __u32 index = first + ((__u32)(hash + probe) & (count - 1));
		struct hit_class *class = element(&hit_classes, index);

		if (class && ONCE(class->hash) == CLASS_FREE &&
		    __sync_val_compare_and_swap(&class->hash, CLASS_FREE, CLASS_TAKEN) ==
			    CLASS_FREE)
			return index | CLASS_IS_NEW;
	}
	return HIT_CLASSES;
}

/* From now on others find the class, or can take it again. */
static __always_inline void settle_class(__u32 index, __u64 hash)
{
	struct hit_class *class = element(&hit_classes, index);

	if (class)
		__sync_lock_test_and_set(&class->hash, hash);
}

GLOBAL(send_snapshot, __u32 index, __u32 class)
{
	struct hit_scratch *scratch = element(&scratches, index);
	void *ring = element(&snapshots, 0);

	if (!scratch || !ring)
		return false;
	struct hit_snapshot *snapshot = &scratch->snapshot;

	if (snapshot->hit.callers == CALLERS_ROUTED)
		copy_stack(index);
	__u64 size = snapshot->stack_size;

	barrier_var(size);
	snapshot->class = class;
	snapshot->time_ns = bpf_ktime_get_ns();
	return size <= HIT_STACK_BYTES &&
	       !bpf_ringbuf_output(ring, snapshot, offsetof(struct hit_snapshot, stack) + size,
				   bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA) > WAKING_BYTES
					   ? BPF_RB_FORCE_WAKEUP
					   : BPF_RB_NO_WAKEUP);
}

/* Hits without a route cost many times more, so a run of them is worth waking evtop for. */
static __always_inline void ask_for_route(__u32 index)
{
	const struct hit_class *class = element(&hit_classes, index);
	void *ring = element(&snapshots, 0);
	__u64 nothing = 0;

	if (class && ring && class->hits == WAKING_HITS)
		bpf_ringbuf_output(ring, &nothing, sizeof(nothing), BPF_RB_FORCE_WAKEUP);
}

static __always_inline __u32 find_class_of_cause(void *context, struct hit_cause *cause, __u64 hash)
{
	const __u32 class = (__u32)take_class(hash, HIT_SITES, HIT_CAUSES);
	struct hit_cause *kept = element(&hit_causes, (class & ~CLASS_IS_NEW) - HIT_SITES);

	if (class & CLASS_IS_NEW && kept) {
		fetch_kernel_stack(context, cause);
		*kept = *cause;
		settle_class(class & ~CLASS_IS_NEW, hash);
	}
	return class & ~CLASS_IS_NEW;
}

/*
 * `reason` is a hash of whatever tells the cause besides the hit's kind and flags. Returns
 * HIT_CLASSES if there is no room even for the cause.
 */
static __noinline __u32 find_class(void *context, __u32 index, __u64 reason)
{
	const __u64 in_use = 1ULL << 63;
	struct hit_scratch *scratch = element(&scratches, index);

	if (!scratch)
		return HIT_CLASSES;
	struct hit *hit = &scratch->snapshot.hit;
	const __u64 *detail = (const __u64 *)hit->detail;
	const __u64 cause = hit_mix(reason, hit->cause.subject | (__u64)hit->cause.kind << 8 |
						    (__u64)hit->cause.flags << 16);

	hash_callers(index);
	__u64 hash = hit_mix(cause, scratch->hash);

	for (__u32 i = 0; i < sizeof(hit->detail) / sizeof(__u64); i++)
		hash = hit_mix(hash, detail[i]);
	__u32 class = (__u32)take_class(hash | in_use, 0, HIT_SITES);

	if (class & CLASS_IS_NEW) {
		class &= ~CLASS_IS_NEW;
		fetch_kernel_stack(context, &hit->cause);
		const bool sent = send_snapshot(index, class);

		settle_class(class, sent ? hash | in_use : CLASS_FREE);
		if (sent)
			return class;
	} else if (class < HIT_SITES) {
		if (hit->callers == CALLERS_SCANNED)
			ask_for_route(class);
		return class;
	}
	return find_class_of_cause(context, &hit->cause, cause | in_use);
}

static __always_inline void count_hit(__u32 index, enum hit_subject subject)
{
	struct hit_class *class = element(&hit_classes, index);

	count_one(class ? &class->hits : &state.unexplained[subject]);
}

/* 0 for HIT_CLASSES. */
static __always_inline __u32 refer_to_class(__u32 index)
{
	const struct hit_class *class = element(&hit_classes, index);

	return class ? class_reference(index, class) : 0;
}
