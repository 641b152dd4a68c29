/*
 * The memory that the programs which measure time share with evtop.
 *
 * An absence is the time from a task's leaving a CPU to its next arrival on one. It is booked when
 * it ends, as up to three waits: blocked, throttled, and otherwise runnable.
 */
#pragma once

#include <linux/types.h>

enum {
	WAIT_PROBES = 8,
	WAITS_BOOKED_MAX = 32768, /* different ones, between two sweeps */
	WAITS_LISTED = 16,        /* for one window */
	WAIT_LISTS = 8192,
	SOFTIRQ_NAMES = 16,
	ABSENCE_PLACES = 25, /* as ENGINE_PLACES */
};

/* As enum time_part. With config.has_time, these are the last lanes. */
enum time_lane {
	TIME_RUNNING,
	TIME_RUNNABLE,
	TIME_BLOCKED,
	TIME_STOLEN,
	TIME_LANES,
};

enum wait_kind {
	WAIT_BLOCKED,
	WAIT_WOKEN,
	WAIT_PREEMPTED,
	WAIT_YIELDED,
	WAIT_THROTTLED,
	WAIT_KINDS,
};

/* As enum culprit_kind. */
enum wait_culprit {
	BY_UNKNOWN,
	BY_TASK,
	BY_TIMER,
	BY_INTERRUPT,
	BY_IDLE_CPU,
};

struct engine_culprit {
	__u32 kind;  /* enum wait_culprit */
	__u32 class; /* of a waker's site, as class_reference() gives it; or 0 */
	char name[16];
};

struct engine_wait {
	struct engine_wait_key {
		__u32 kind;  /* enum wait_kind */
		__u32 class; /* of the switch, likewise */
		struct engine_culprit culprit;
	} key;
	__u64 ns, count;
	__u64 longest_ns, longest_start_ns;
};

/* In place of since_ns, while the task's arrival books its waits. */
#define ABSENCE_ENDING 1ULL

/* One for each slot. */
struct engine_absence {
	/* The start of what is not booked yet, or 0 on a CPU. Whoever moves it books the step. */
	__u64 since_ns;
	__u64 left_ns, woken_ns;
	__u64 delay_ns; /* the scheduler's sum of waits for a CPU, at left_ns */
	__u32 kind;     /* enum wait_kind: how it began. A new task's is WAIT_WOKEN */
	__u32 class;    /* of the switch */
	struct engine_culprit waker;
	char moved_from_behind[16]; /* who had the CPU that it was taken away from while it waited
				     */
	struct engine_throttle {
		__u64 queue, base_ns; /* the one that it waits in, or 0; and its sum when it came */
		__u64 ns;             /* in the queues that it has left */
		__u64 was_throttled;  /* when it came */
	} throttle;
	struct engine_wait wait;     /* the one that is being booked */
	__u16 lists[ABSENCE_PLACES]; /* plus one: each place's. They pass to the slot's next task */
};

/*
 * What one task has waited for inside one row. The table has two sides: the programs fill one, and
 * evtop empties the other.
 */
struct booked_wait {
	__u64 hash; /* 0 if the entry is free */
	__u32 slot;
	__u16 row;        /* plus one; 0 for none */
	__u16 for_thread; /* it is the one entry of its waits that the thread's own sums get */
	struct engine_wait wait;
};

/* The largest waits of one open window. */
struct wait_list {
	__u64 start_ns; /* the window's; otherwise the list is an earlier one's, and counts as empty
			 */
	__u64 count;
	struct engine_wait waits[WAITS_LISTED];
	__u64 inherited_ns[WAITS_LISTED]; /* a wait's weight is this and its own time */
	__u64 lightest; /* while it is sought. In a register, each path to it would be verified
			   apart */
};

#define SLOW_BUSY (1ULL << 55)

/* One of the longest instances of a row. */
struct engine_slow {
	__u64 wall_ns; /* only grows. It has SLOW_BUSY while the rest is being written */
	__u64 start_ns;
	__s32 pid, tid;
	char comm[16];
	struct wait_list list;
	__u64 values[];
};
