/*
 * The memory that the programs which find causes share with evtop.
 *
 * A hit is one switch, fault or migration, and the hits that have the same cause and callers form a
 * class. A route says which words of a user stack hold those callers: evtop finds that out by
 * unwinding one such stack, and the programs then hash those words and no others.
 */
#pragma once

#include <linux/types.h>

enum {
	/* The classes of hits with a site come first, then those of hits that found no room there.
	 */
	HIT_SITES = 32768,
	HIT_CAUSES = 4096,
	HIT_CLASSES = HIT_SITES + HIT_CAUSES,
	HIT_ROUTES = 1 << 18, /* steps of them */
	HIT_RING_BYTES = 16 << 20,
	HIT_KERNEL_FRAMES = 24,
	HIT_STACK_BYTES = 16384, /* callers beyond this much of the user's stack are not seen */
	HIT_STEPS = 32,          /* of one route, at most */
};

/* As enum subject. */
enum hit_subject {
	HIT_OF_SWITCH,
	HIT_OF_FAULT,
	HIT_OF_MIGRATION,
	HIT_OF_PLACE,
	HIT_SUBJECTS,
};

/* Each CPU has a scratch for each subject, one for the failed fault that ends a task, and one for
 * the survey. */
enum {
	HIT_SCRATCH_AT_EXIT = HIT_SUBJECTS,
	HIT_SCRATCH_OF_SURVEY,
	HIT_SCRATCHES,
};

/* What the programs can tell by themselves. */
enum hit_kind {
	HIT_UNKNOWN,
	HIT_WAIT, /* the kernel stack says for what */
	HIT_MOVE, /* likewise */
	HIT_YIELD,
	HIT_PREEMPTED,
	HIT_IDLE,
	HIT_EXIT,
	HIT_ANONYMOUS,
	HIT_TOUCH_OR_COPY,
	HIT_FILE,
	HIT_SHARED,
	HIT_COPY,
	HIT_STACK,
	HIT_NUMA_HINT,
	HIT_INVALID,
	HIT_PLACE,
	HIT_KINDS,
};

enum hit_flag {
	HIT_MAJOR = 1,
	HIT_IN_KERNEL = 2,
	/* Of a migration, as in struct moved_task: */
	HIT_IN_EXEC = 4,
	HIT_ALLOWED_HERE = 32,
	/* Only in engine_task.fault_pending: */
	FAULT_PRESENT = 8, /* the page was there, so the fault is for writing to it */
	FAULT_PENDING = 16,
};

enum fault_event {
	FAULT_STARTS,
	FAULT_MINOR,
	FAULT_MAJOR,
};

/* All that is needed to name a hit's cause. */
struct hit_cause {
	__u8 subject, kind, flags, padding[5];
	__u64 kernel[HIT_KERNEL_FRAMES]; /* return addresses, innermost first, then zeroes */
};

/* A step of a route is one of these, or the index of a word on the stack, and perhaps the flag. */
enum route_step {
	STEP_FRAME_POINTER = 0x7ffd, /* the register */
	STEP_LINK,                   /* likewise */
	STEP_END,
	STEP_IS_FRAME_POINTER = 0x8000, /* the word is one; otherwise it is a return address */
};

enum hit_callers {
	CALLERS_NONE,    /* there is no stack to look at */
	CALLERS_ROUTED,  /* the hits of its class share the words that `steps` lists */
	CALLERS_SCANNED, /* no route was known, so they share every word that points to code */
	CALLERS_ASLEEP,  /* it is one task's wait from before the run, whose stack evtop must fetch
			  */
};

struct hit {
	struct hit_cause cause;
	__s32 pid;
	__u32 last_switch;                 /* for a migration, as in engine_task */
	__u64 ip, sp, frame_pointer, link; /* in user mode; 0 if there is none */
	__u64 code, code_size, program;    /* the program's own text, and a hash of its file */
	__u64 route;                       /* the key of the first step */
	char detail[48];
	__u32 slot;    /* for CALLERS_ASLEEP */
	__u16 callers; /* enum hit_callers */
	__u16 step_count;
	__u16 steps[HIT_STEPS];
};

/* A class's hash is one of these, or has its top bit set. */
enum {
	CLASS_FREE,
	CLASS_TAKEN, /* but matches no hit: it is being set up, or is about to be freed */
};

struct hit_class {
	__u64 hash;
	__u64 hits;       /* evtop takes them away */
	__u64 generation; /* how often evtop has freed it */
};

/* Names a class for longer than it lasts. It is never 0. */
static inline __u32 class_reference(__u32 index, const struct hit_class *class)
{
	return (__u32) class->generation << 16 | (index + 1);
}

/* The first hit of a class. Only `stack_size` bytes of the stack are sent. */
struct hit_snapshot {
	struct hit hit;
	__u32 class, stack_size;
	__u64 time_ns;
	__u64 stack[HIT_STACK_BYTES / sizeof(__u64)];
};

struct kernel_name {
	char text[128];
};

static inline __u64 hit_mix(__u64 hash, __u64 word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 29;
}

/*
 * Only evtop writes routes. An entry is the high bits of a key and a step, and lies at one of
 * ROUTE_PROBES places. The next key mixes in the word that the step gave: a frame pointer less the
 * stack pointer, or a return address as an offset in its file. One in the program's own text is
 * taken from the start of that, and has hit.program added. One in no file stays as it is.
 */
enum {
	ROUTE_STEP_MASK = 0xffff,
	ROUTE_PROBES = 4,
};

static inline __u32 route_index(__u64 key, __u32 probe)
{
	return (__u32)(key + probe) % HIT_ROUTES;
}

static inline __u64 route_entry(__u64 key, __u16 step)
{
	return (key & ~(__u64)ROUTE_STEP_MASK) | step;
}
