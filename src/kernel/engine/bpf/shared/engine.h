/*
 * The memory that the engine's BPF programs share with evtop. Both sides include this.
 *
 * A lane is one event or one part of time. A slot is the room of one task that is followed. A
 * place is where a task keeps one open window, and a row is where the windows of one name add up. A
 * probe is a function, or a pair of tracepoints, that --in names.
 */
#pragma once

#include <linux/types.h>

#include "kernel/engine/bpf/shared/calls.h"
#include "kernel/engine/bpf/shared/hits.h"
#include "kernel/engine/bpf/shared/processes.h"
#include "kernel/engine/bpf/shared/time.h"

enum {
	ENGINE_EVENT_LANES = 64, /* no more than engine_state.broken has bits */
	ENGINE_LANES = ENGINE_EVENT_LANES + TIME_LANES,
	ENGINE_SLOW_PLACES = 128, /* of one row, at most */
	ENGINE_TASKS = 16384,
	ENGINE_CACHE_LINE = 64,
	ENGINE_CPU_WORDS = 8192 / 64, /* with a bit for each CPU that Linux can have */
	ENGINE_CGROUP_DEPTH = 32,     /* a match reaches that many levels down, less one */
	ENGINE_KERNEL_TYPES = 256,    /* that the programs may name */
	ENGINE_SYSCALLS = 512,
	ENGINE_REGIONS = 512,
	ENGINE_REGION_DEPTH = 8,
	ENGINE_PLACES = 1 + 16 + ENGINE_REGION_DEPTH, /* a syscall, the probes, the regions */
	ENGINE_NAME_SIZE = 64,
	ENGINE_INSTANCES = 4096,
	ENGINE_BUCKETS =
		656, /* one for each value below 32, then 16 for each doubling up to 2^44 */
	ENGINE_FINE_BITS = 4, /* wall time splits each of those buckets into 16 */
	ENGINE_FINE_BUCKETS = 32768,
};

/* The prctl option that evtop.h uses, and its first argument. */
#define ENGINE_MARKER 0x45565450
enum engine_marker {
	MARKER_BEGIN = 1,
	MARKER_END,
	MARKER_EMPTY_SYSCALL, /* evtop's own: stands for a syscall that does nothing */
};

enum lane_kind {
	LANE_COUNTER,    /* read from the CPU's counter */
	LANE_MIGRATIONS, /* likewise, and known to be one when a task turns up on another CPU */
	LANE_CLOCK,      /* needs no counter */
	LANE_SWITCHES,   /* counted here: the kernel's hook comes later, in the next task's time */
	LANE_RUNNING,    /* the clock, less the next */
	LANE_STOLEN,     /* what a hypervisor or interrupts took from the CPU */
	LANE_ADDED, /* no CPU counts it: it is added to `total`, by a split or by evtop, atomically
		     */
};

/* What the programs count themselves, where a counter would give it to the wrong task or to none.
 */
enum engine_tally {
	TALLY_SWITCH,
	TALLY_UNSEEN_MIGRATION,
	TALLY_EXIT,
	TALLIES,
};

enum engine_follow {
	FOLLOW_HELD,      /* one process, from its exec */
	FOLLOW_PROCESSES, /* those in the map `wanted` */
	FOLLOW_THREADS,   /* likewise */
	FOLLOW_ALL,
};

/* Fixed before loading, so that the verifier removes what is not needed. */
struct engine_config {
	__u32 lanes;
	__u32 event_lanes; /* those before the lanes of time */
	__u32 first_spare,
		spare_lanes; /* the last of those, which are for events that are added later */
	__u32 has_time;
	__u32 counts_by_cpu; /* the map cpu_totals is kept */
	__u32 slow_places;   /* how many instances each row keeps */
	__u32 slots;
	__u32 cpus; /* lane L of CPU C is counter C * lanes + L */
	__u32 follow;
	__u32 held_pid;
	__u32 inherit;
	__u32 leaves_children; /* of those born later, only threads are followed */
	/* Of the target, only the processes with this name and in this cgroup count. 0 for any. */
	__u64 match_command[2], match_masks[2], match_cgroup;
	__u32 narrowed;      /* only what falls inside a window counts */
	__u32 has_exit_hook; /* the kernel has sched_exit_tp */
	/* If the object was given only some of the kernel's types, their ids in the kernel; else 0.
	 */
	__u32 kernel_types[ENGINE_KERNEL_TYPES];
	__u32 prctl_number;
	__u32 defers_causes; /* a second copy of the programs, with has_causes, may take over */
	__u32 has_causes, yield_number, page_shift;
	__u32 omits_preemptors; /* their names do not tell one class of switch from another */
	char name_format[4];    /* "%ps": a format must lie in memory that cannot change */
	char softirq_names[SOFTIRQ_NAMES][16] __attribute__((aligned(8)));
	__u32 has_tags;
	__u32 note_ring_bytes; /* 0 if processes are not noted */
	/* Each task has `places` for open windows: a syscall's, each probe's, then its regions'. */
	__u32 places, probe_place, region_place;
	__u32 has_syscalls, has_regions;
	__u32 probe_points, has_usdt, has_go, suspends_calls; /* of the functions */
	__u32 region_names;                                   /* how many rows there are for them */
	__u32 probe_row, region_row; /* the first of each; after the regions comes their overflow */
	__u32 foreign_row;           /* plus one: for 32-bit syscalls. 0 if they are not wanted */
	__u16 syscall_rows[ENGINE_SYSCALLS];  /* plus one, likewise */
	__u8 plain_syscalls[ENGINE_SYSCALLS]; /* those whose number tells what they wait for */
	__u8 lane_kinds[ENGINE_LANES];
	__u64 entry_lanes; /* a bit for each whose event fires as a syscall is entered */
	/* The regions' globs as one automaton, with a bit for each position in each glob. */
	__u64 glob_start, glob_stars, glob_accept;
	__u64 glob_steps[256];
};

struct engine_state {
	__u64 pid_namespace; /* evtop's, with its depth */
	__u32 pid_level;
	__u32 ready;          /* every hook is attached: a followed task's exit will be seen */
	__u32 started;        /* the held process has reached its exec */
	__u32 used;           /* slots ever taken; may overshoot config.slots */
	__u32 regions;        /* names seen; may overshoot config.region_names */
	__u32 open;           /* the gate, which each CPU takes over in its turn */
	__u32 epoch;          /* how often the gate has opened */
	__u32 entered;        /* some window has opened */
	__u32 causes;         /* they are being gathered */
	__u32 can_time;       /* the kernel keeps the figures that has_time needs */
	__u32 timing;         /* waits are being booked */
	__u32 control_window; /* plus one: evtop's number for the name of the innermost */
	__u32 rematches;      /* how often tasks that may be asleep have begun or ceased to match */
	__u32 new_matches;    /* how often tasks that may be on another CPU have begun to match */
	__u32 lanes_in_use;   /* no event lane from this one on is, so the programs skip the spare
				 ones */
	__u32 wait_side;
	__u32 waits_booked[2];  /* on each side */
	__u32 wait_lists;       /* ever taken; may overshoot the pool */
	__u64 broken;           /* a bit for each lane whose counter could not be read of late */
	__u64 tallied[TALLIES]; /* a bit for each lane that counts those */
	__u64 unexplained[HIT_SUBJECTS]; /* hits that found no room for their class */
	__u64 fine_buckets;              /* ever taken; may overshoot the pool */
	__u64 instances;                 /* ever written */
	__u64 hook_ns; /* an estimate of what switches and faults spent in the programs */
	__u64 lost_stretches, lost_edges, lost_tasks, foreign_calls;
	__u64 lost_notes;     /* of processes */
	__u64 unprobed_tasks; /* that have lost their perf events at an exec */
	__u64 unassigned_ns;  /* the CPU time in the lost stretches */
	/* See visited.h. Switches read it, so it shares no cache line with what they write. */
	__u64 visited[ENGINE_CPU_WORDS] __attribute__((aligned(64)));
};

/* One event as one task sees it: a counter that runs only while the task does. */
struct lane {
	__u64 total;     /* up to the task's last switch or flush */
	__u64 base;      /* the CPU's counter at that time */
	__u64 published; /* what counts, as of then; evtop reads this while the hooks run */
	__u64 former;    /* the part of that which belongs to the task's former_tid */
};

/* What windows add to a lane. In a narrowed run, a task has one for each lane, after its lanes. */
struct window_lane {
	__u64 inside; /* the lane's value at each outermost closing, less that at each opening */
	__u64 edge;   /* its value at the edge that the task is in the middle of */
	__u64 last_return; /* its value when a syscall last returned; only if config.entry_lanes */
};

enum task_state {
	SLOT_FREE,
	SLOT_LIVE,
	SLOT_DEAD, /* final, until evtop has read it and hands the slot back */
};

struct engine_task {
	__u64 key; /* the address of its task_struct, which an exec does not change */
	__u32 state;
	__u32 slot;
	__s32 pid, tid; /* in evtop's namespace; 0 for idle, and for tasks that it cannot see */
	__u64 birth_ns, process_birth_ns;
	__s32 former_tid; /* its own id, once an exec has made it its process's first thread */
	__u32 running, cpu;
	__u32 lane_changes; /* changes whenever `total` or `base` do */
	__u32 version;      /* changes after `published` has */
	__u32 busy;         /* in the middle of a window's edge */
	__u32 windows;      /* how many are open */
	__u32 region_depth;
	__u32 unmatched; /* if it is dead, it has not exited but ceased to match */
	__u32 opening;   /* plus one: the row of a region that opens when its marker call returns */
	__u16 in_syscall;
	__u16 counted_error; /* of the syscall in `counted_row`: its errno, or 0 */
	__u32 counted_row;   /* plus one: of the syscall that is returning, if that made an instance
			      */
	__u64 counted_ns;    /* and its wall time */
	__u32 calibration_row; /* plus one: evtop itself, measuring empty windows into this row */
	__u32 last_switch;  /* plus one: the class of its latest switch, which is where it is now */
	__u32 migration;    /* plus one: the class of a move that it has not run since */
	__u8 fault_pending; /* enum hit_flag */
	__u8 faults_completed; /* before that one; only the low bits */
	__u16 fault_code;      /* x86's, of its latest fault */
	__u64 fault_ip;
	__u64 hinted_pages;            /* by NUMA balancing, before that fault */
	__u64 edge_ns;                 /* the time of the edge that it is in the middle of */
	__u64 runtime_ns;              /* the scheduler's sum, when it was last added to `cpu_ns` */
	__u64 cpu_ns;                  /* with the gate open */
	__u64 run_delay_ns, queued_ns; /* the same two for its time on a run queue */
	__u64 late_ns; /* when counting began, if some time on a CPU before that was missed */
	struct go_stack go_stack; /* as a probe last read it */
	char comm[16], former_comm[16];
	struct lane lanes[];
};

struct engine_window {
	__u32 row; /* plus one; 0 when the place is free */
	__u32 epoch;
	__u64 gate_was_open;
	__u64 start_ns;
	struct call call; /* of a function */
	/* Of a region: */
	__u64 depth;  /* the task's region_depth inside it */
	__u64 cut_ns; /* when its name began again, or 0. If it never ends, it counts up to there */
	__u64 values[]; /* of each lane at the start; with regions, then each at `cut_ns` */
};

struct engine_row {
	__u64 count, unfinished;
	__u64 errors;     /* of a syscall: among `count`, which grows first */
	__u64 still_open; /* among the unfinished: those that only the end of the run cut short */
	/* Of a pair of tracepoints, the ends that came in a task that never fired the start: */
	__u64 stray_ends;     /* in any task, once the row had been opened */
	__u64 unmatched_ends; /* in one that is followed, before that; of USDT, with no start */
	__u64 opened;         /* 1 once it has been */
	__u64 slow_floor_ns;  /* no instance up to this length is among the slowest */
	char name[ENGINE_NAME_SIZE];        /* of a region */
	__u32 fine_buckets[ENGINE_BUCKETS]; /* plus one: for each bucket of wall time; 0 if it has
					       none */
};

/* The parts of one bucket. A row uses few of its buckets, so all rows draw on one pool of these. */
struct engine_fine_bucket {
	__u64 parts[1 << ENGINE_FINE_BITS];
};

/* Row R has 1 + lanes of these, the wall time's first. Zeroes are implied by the row's count. */
struct engine_column {
	__u64 total, max;
	__u64 inverted_min; /* so that it starts from 0 and only grows, like the others */
	__u64 unfinished;
	__u64 buckets[ENGINE_BUCKETS];
};

/* One of the latest regions. */
struct engine_instance {
	__u64 number; /* from 1; 0 while it is being written */
	__u32 row;
	__s32 pid, tid;
	__u64 start_ns, end_ns;
	__u64 values[];
};

/* It falls where a perf sample has the high half of its period, which is never that large. */
#define TAG_MARK 0xffffffffU

/* The windows that the running task is in. What goes into the ring starts at `mark`. */
struct engine_tag {
	__u64 digest; /* of the last one that went; 0 for no window */
	__u32 unused, mark;
	struct engine_tag_place {
		__u64 row; /* plus one; 0 when the place is free */
		__u64 start_ns;
	} places[ENGINE_PLACES];
};

/* What the program `flush` returns. */
enum flush_result {
	FLUSH_DONE,
	FLUSH_AGAIN, /* the task was in the middle of a window's edge */
	FLUSH_LEFT,  /* the CPU had been visited, and no followed task is on it now */
};
