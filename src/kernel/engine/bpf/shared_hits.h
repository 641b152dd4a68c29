/* The memory that the programs which find causes share with evtop. */
#pragma once

#include <linux/types.h>

enum {
	HIT_CLASSES = 32768,
	HIT_RING_BYTES = 16 << 20,
	HIT_KERNEL_FRAMES = 24,
	/* Hits differ if their callers in this much of the stack do, so only those are certain. */
	HIT_SCANNED_BYTES = 1024,
	HIT_STACK_BYTES = 3072,
	HIT_SCRATCHES = 3,
	HIT_CAUSES = 1,
	HIT_ROUTES = 1,
};

/* As enum subject. */
enum hit_subject {
	HIT_OF_SWITCH,
	HIT_OF_FAULT,
	HIT_OF_MIGRATION,
	HIT_SUBJECTS,
};

/* What the programs can tell by themselves. */
enum hit_kind {
	HIT_UNKNOWN,
	HIT_WAIT, /* the kernel stack says for what */
	HIT_MOVE, /* likewise */
	HIT_YIELD,
	HIT_PREEMPTED,
	HIT_IDLE,
	HIT_ANONYMOUS,
	HIT_TOUCH_OR_COPY,
	HIT_FILE,
	HIT_COPY,
	HIT_STACK,
	HIT_INVALID,
};

enum hit_flag {
	HIT_MAJOR = 1,
	HIT_IN_KERNEL = 2,
	/* Only in engine_task.fault_pending: */
	FAULT_PRESENT = 4, /* the page was there, so the fault is for writing to it */
	FAULT_PENDING = 8,
};

enum fault_event {
	FAULT_STARTS,
	FAULT_MINOR,
	FAULT_MAJOR,
};

struct hit {
	__u8 subject, kind, flags, padding;
	__s32 pid;
	__u64 ip, sp, frame_pointer, link; /* in user mode; 0 if there is none */
	__u64 code, code_size, program;    /* the program's own text, and its inode */
	__u64 last_switch;                 /* for a migration, as in engine_task */
	char detail[48];
};

struct hit_class {
	__u64 hash; /* 0 when it is free */
	__u64 hits; /* evtop takes them away */
};

/* The first hit of a class. */
struct hit_snapshot {
	struct hit hit;
	__u32 class, stack_size;
	__u64 time_ns;
	__u64 kernel[HIT_KERNEL_FRAMES];
	__u8 stack[HIT_STACK_BYTES];
};

struct hit_cause {
	__u64 unused;
};

struct kernel_name {
	char text[128];
};
