/*
 * The memory that the programs of a split share with evtop. They are an object of their own, which
 * is loaded once for each layout of keys, and which uses the engine's maps.
 */
#pragma once

#include "kernel/engine/bpf/shared/engine.h"
#include "kernel/split/split_call.h"
#include "kernel/split/split_field.h"

enum {
	SPLIT_KEYS = 4,
	SPLIT_ROWS = 32768,
	SPLIT_SUBJECTS = 1024, /* the events of one layout, or the engine's rows of syscalls */
	SPLIT_TEXT_BYTES = 4 << 20,
	SPLIT_SCRATCHES = 4,
};

/* What makes a hit. */
enum split_hook {
	HOOK_TRACEPOINT,
	HOOK_SAMPLE, /* of a software event, at each of its hits */
	HOOK_SWITCH,
	HOOK_LANE, /* a clock or a counter of the PMU: what a task has added since it was last seen
		    */
	HOOK_SYSCALL,
};

/* Fixed before loading. */
struct split_config {
	struct split_field keys[SPLIT_KEYS], sum, weight;
	__u32 record_size;
	__u32 hook;                     /* enum split_hook */
	__u32 subjects;                 /* with several, a link's cookie says which */
	__u32 at_switch;                /* its tracepoint fires as a task leaves the CPU */
	__u32 counts_lane;              /* no perf counter does that */
	__u32 is_filtered;              /* only the hits that move the lane's counter count */
	__u32 rows_limit;               /* at most SPLIT_ROWS */
	__u8 lanes[ENGINE_EVENT_LANES]; /* by subject */
	struct split_call calls[SPLIT_SUBJECTS]; /* by the engine's row */
};

/* What a task's syscall was given. Only that task touches it. */
struct split_call_entry {
	__u64 start_ns; /* of the window that it belongs to */
	__u64 fd, path; /* as in a row's `values` */
	__u64 path_address;
	__u64 execs;                     /* the kernel's count, for that task */
	__u64 dentry, mount, mount_root; /* how far the way up from the file has got */
	/* A name that is too long for the first runs into the second, which is filled later. */
	__u64 fd_text[SPLIT_TEXT_SIZE / 8 + 1], path_text[SPLIT_TEXT_SIZE / 8 + 1];
};

struct split_figures_kept {
	__u64 count, sum;
};

/* A key keeps its row for the whole run, so a row has all of that key's hits. */
struct split_row_kept {
	__u64 hash;
	struct split_figures_kept figures;
	__u32 subject;
	__u32 text;               /* where its values' bytes start, one after the other */
	__u64 values[SPLIT_KEYS]; /* a number, or enum split_bytes_flag */
};

struct split_memory {
	__u32 rows_used, text_used; /* both may overshoot */
	struct split_figures_kept other[SPLIT_SUBJECTS];
	__u32 index[2 * SPLIT_ROWS]; /* by hash: a row plus one */
	struct split_row_kept rows[SPLIT_ROWS];
	char text[SPLIT_TEXT_BYTES + SPLIT_TEXT_SIZE]; /* only if some key has bytes */
};

/* In the value of a window: below this is a row plus one, and from here on a control window. */
#define SPLIT_CONTROL_WINDOW (1U << 16)
