/*
 * The stream of records from which everything a user sees is computed. Each record is flat,
 * starts with a struct record and is a multiple of 8 bytes long. Times count from the run's start.
 * Recordings store them, so they change only as docs/recording-format.md allows.
 */
#pragma once

#include <stdint.h>

#include "event/count.h"
#include "event/event.h"
#include "event/load.h"
#include "event/task.h"
#include "event/time_part.h"

enum {
	WINDOW_NAME_SIZE = 128,
	ROW_NOTE_SIZE = 640,
};

#define WINDOW_UNNAMED "control"
#define WINDOW_OVERFLOW "(other names)"

enum record_type {
	RECORD_RUN = 1,
	RECORD_SLOT,
	RECORD_EVENT,
	RECORD_READING,
	RECORD_GATE,
	RECORD_WINDOW,
	RECORD_EMPTY_WINDOW,
	RECORD_TASKS,
	RECORD_MESSAGE,
	RECORD_LOST,
	RECORD_END,
	RECORD_WHOLE,
	RECORD_ROW,
	RECORD_INSTANCE,
	RECORD_TASK_COUNTS,
	RECORD_WHY,
	RECORD_SITE,
	RECORD_CAUSES,
	RECORD_SAMPLING,
	RECORD_FRAME,
	RECORD_SCOPE,
	RECORD_SAMPLE,
	RECORD_LAYOUT,
	RECORD_TASK_CHANGES,
	RECORD_NAME,
	RECORD_STACK,
	RECORD_ROW_NOTE,
	RECORD_OVERHEAD,
	RECORD_SLOWEST_LIMIT,
	RECORD_TIMING,
	RECORD_TIME,
	RECORD_SPLIT,
	RECORD_SPLIT_ROW,
	RECORD_SPLIT_COUNTS,
	RECORD_PROCESS,
	RECORD_LOAD,
	RECORD_INSTRUCTION,
	RECORD_LATE_NAME,
	RECORD_CLOCK,
	RECORD_MACHINE,
	RECORD_TYPES,
};

struct record {
	uint32_t size; /* of the whole record */
	uint16_t type;
	uint16_t flags;
	uint64_t time_ns;
};

enum name_list_kind {
	NAMES_OF_WINDOW_KINDS,
	NAMES_OF_CAUSES,
	NAME_LISTS,
};

enum {
	WINDOW_KINDS_MAX = 32,
	CAUSES_MAX = 1024,
};

/*
 * Says what a number stands for, wherever later records give a kind of window or a cause. A
 * recording starts with these, so that a release can show what only a later one knows. A running
 * capture needs none, since its numbers are those of enum window_kind and enum cause.
 */
struct record_name {
	struct record head;
	uint32_t list; /* enum name_list_kind */
	uint32_t number;
	struct name_info {
		char name[32];
		char meaning[96]; /* may be empty */
	} info;
};

enum target_kind {
	TARGET_COMMAND,
	TARGET_PROCESSES,
	TARGET_THREADS,
	TARGET_CPUS,
	TARGET_SYSTEM,
	TARGET_OWN, /* the user's own processes: all that may be seen without privilege */
};

struct run_info {
	char target[1024];  /* the command line, or the list of pids, tids or CPUs; untrusted */
	int64_t started;    /* seconds since the epoch */
	int32_t pid;        /* of the launched command, or 0 */
	uint8_t kind;       /* enum target_kind */
	uint8_t controlled; /* there is a control channel */
	uint8_t narrowed;   /* by --in: readings hold only what fell inside those windows */
	uint8_t by_task;    /* RECORD_TASK_COUNTS will come */
};

struct record_run {
	struct record head;
	struct run_info run;
};

/* What one reading of an event covers: a CPU, a thread, or (slot 0) the whole target. */
struct slot {
	int32_t cpu, core, die, socket, node; /* -1 unless it is a CPU */
	int32_t pid, tid;                     /* -1 unless it is a thread */
	int32_t offline;                      /* a CPU that was offline at the start */
	char comm[TASK_COMM_SIZE];
};

#define SLOT_WHOLE_TARGET ((struct slot){ -1, -1, -1, -1, -1, -1, -1, 0, "" })

/* Slots are numbered in the order of their records. */
struct record_slot {
	struct record head;
	struct slot slot;
};

/* Introduces event `id`, the next unused number, or replaces its description. */
struct record_event {
	struct record head;
	uint64_t id;
	struct event_info info;
};

enum reading_flag {
	READING_INTERVAL = 1, /* ends an interval of the log */
	READING_REFRESH = 2,  /* ends a period of the live view */
	READING_FINAL = 4,
	READING_DELAY = 8, /* ends the delay of -D, in which nothing was counted */
};

/*
 * Everything counted while the gate was open, since the start: for each event in turn, a count
 * for each of its slots. Being cumulative, a dropped reading costs detail but never the total.
 */
struct record_reading {
	struct record head;
	uint64_t open_ns;
	struct count counts[];
};

struct gate_info {
	char name[WINDOW_NAME_SIZE]; /* of the innermost open window; untrusted */
	uint64_t start_ns;           /* when that window opened */
	uint32_t depth;              /* how many windows are open */
	uint32_t open;               /* events are being counted */
};

/* The gate's state, and for each event what the innermost open window holds so far. */
struct record_gate {
	struct record head;
	struct gate_info gate;
	struct count counts[];
};

enum window_kind {
	WINDOW_CONTROL,
	WINDOW_SYSCALL,
	WINDOW_FUNC,
	WINDOW_TP,
	WINDOW_REGION, /* covers the whole target if it comes in a RECORD_WINDOW */
	WINDOW_USDT,
	WINDOW_KINDS,
};

enum window_flag {
	WINDOW_UNFINISHED = 1, /* the run ended first */
	WINDOW_SLOW = 2,       /* of a RECORD_INSTANCE: it is among the slowest, not the latest */
};

/* A window that closed at head.time_ns, with a count for each event. */
struct record_window {
	struct record head;
	char name[WINDOW_NAME_SIZE];
	uint64_t start_ns;
	int32_t pid, tid; /* 0 when it covers the whole target */
	uint32_t kind;    /* enum window_kind, or as RECORD_NAME has it */
	uint32_t unused;
	struct count counts[];
};

/* With --in: each event's count since the start, whatever the windows and the gate. */
struct record_whole {
	struct record head;
	struct count counts[];
};

enum row_flag {
	ROW_EMPTY = 1, /* not a row of the table, but what empty windows of its kind hold */
};

/*
 * All of a row that the kernel keeps, replacing what was known of it. `words` is a series of
 * columns, the wall time's first: a struct row_column, then its struct buckets in ascending order.
 */
struct record_row {
	struct record head;
	char name[WINDOW_NAME_SIZE];
	uint64_t count, unfinished;
	uint64_t kind; /* as in struct record_window */
	uint64_t words[];
};

/*
 * Where a record gives the id of an event, one from here on is no event but a measure of evtop's
 * own. A release skips those that it does not know.
 */
#define FIRST_MEASURE (UINT64_C(1) << 63)
#define MEASURE_OF_TIME(part) (FIRST_MEASURE + (part))
#define MEASURE_OF_ERRORS (FIRST_MEASURE + 256) /* its `total` is the instances that failed */
#define MEASURE_OF_QUEUED (FIRST_MEASURE + 257) /* of a task: its time on a run queue */
#define ROW_WALL_TIME UINT64_MAX

struct row_column {
	uint64_t event; /* its id, or ROW_WALL_TIME. An event with no column is not counted there */
	uint64_t total, min, max;
	uint64_t unfinished; /* what fell in unfinished instances */
	uint64_t buckets;
};

/* `count` values, none of them outside these bounds. */
struct bucket {
	uint64_t least, most;
	uint64_t count;
};

enum row_note_flag {
	ROW_NOTE_PER_THREAD = 1, /* for the row of RECORD_ROW, and not that of RECORD_WINDOW */
};

/* What a row's figures leave out, in sentences. It replaces the row's earlier note. */
struct record_row_note {
	struct record head;
	char name[WINDOW_NAME_SIZE];
	uint64_t kind;            /* as in struct record_window */
	char text[ROW_NOTE_SIZE]; /* untrusted */
};

/* RECORD_INSTANCE is laid out as a window. It is listed in its row, whose figures include it. */

/* Whom a task count is for. pid and tid are 0 for the remainder: idle time, and tasks out of sight.
 */
struct task_count_head {
	int32_t pid, tid;
	uint64_t exited;
	char comm[16];                       /* untrusted */
	uint64_t birth_ns, process_birth_ns; /* as in struct task_sample */
};

/*
 * What threads have counted since their last task counts, gated like the readings. `words` is
 * `events` event ids, and then for each thread that changed a struct task_count_head and a value
 * for each event. They belong to the spans that the next readings end.
 */
struct record_task_counts {
	struct record head;
	uint64_t events;
	uint64_t words[];
};

/* Causes are gathered from head.time_ns on: 0 with --why, later if the live view asked. */
struct record_why {
	struct record head;
	char note[EVENT_NOTE_SIZE]; /* what they leave out; may be empty */
};

enum site_flag {
	SITE_MAJOR = 1,    /* a fault that had to wait */
	SITE_KERNEL = 2,   /* a fault taken in kernel mode */
	SITE_MODELESS = 4, /* neither of those is known */
	SITE_LOST = 8,     /* it stands for hits whose sites there was no room for */
};

/* One cause at one place in a program. Its text is untrusted. */
struct site_key {
	uint16_t subject; /* enum subject */
	uint16_t cause;   /* enum cause, or as RECORD_NAME has it */
	uint32_t flags;   /* enum site_flag */
	uint32_t frame;   /* the place: the program's own frame, where one was found, or 0 */
	char detail[64];  /* who preempted, or which file */
};

/* Sites are numbered from 0 in the order of their records, up to SITES_MAX. */
struct record_site {
	struct record head;
	struct site_key key;
	uint32_t stack; /* one that was seen there, or 0 */
};

enum {
	SITES_MAX = 20000
};

struct site_hits {
	uint64_t site, hits;
};

/* More hits, gated like the readings. */
struct record_causes {
	struct record head;
	struct site_hits hits[];
};

enum {
	SLOWEST_MAX = 100
};

/* How many of the longest instances each window row keeps. It comes before any window. */
struct record_slowest_limit {
	struct record head;
	uint64_t count;
};

enum timing_flag {
	TIMING_PARTS_ONLY = 1, /* no wait will be told */
	TIMING_IMPOSSIBLE = 2, /* nothing will be, and `note` says why */
};

/* Time is split from head.time_ns on. A later one only brings a new note. */
struct record_timing {
	struct record head;
	char note[EVENT_NOTE_SIZE]; /* what it leaves out; may be empty */
};

/* What ended a blocked thread's wait, or had the CPU that a runnable one waited for. */
enum culprit_kind {
	CULPRIT_UNKNOWN,
	CULPRIT_TASK,
	CULPRIT_TIMER,
	CULPRIT_INTERRUPT,
	CULPRIT_IDLE_CPU, /* the CPU was idle, and had to wake up first */
	CULPRIT_CUT,      /* none: a gate, a window or the run ended first */
	CULPRIT_NOT_YET,  /* the wait is still going on */
	CULPRIT_KINDS,
};

struct wait_key {
	uint32_t site;         /* plus one: where the thread left its CPU; 0 if that is not known */
	uint32_t culprit_site; /* likewise: where the waker was */
	uint16_t part;         /* PART_RUNNABLE or PART_BLOCKED */
	uint16_t cause; /* as in struct site_key. A blocked wait with a site has the site's */
	uint32_t culprit_kind; /* enum culprit_kind */
	char culprit[16];      /* the name of that task or interrupt; untrusted, and may be empty */
};

/* Waits that are alike. */
struct timed_wait {
	struct wait_key key;
	uint64_t ns, count;
	uint64_t longest_ns, longest_start_ns;
};

enum time_owner {
	TIME_OF_THREADS, /* all that have the name `comm` */
	TIME_OF_ROW,     /* of a RECORD_ROW, whose columns have the parts */
	TIME_OF_WINDOW,  /* of an earlier RECORD_WINDOW, and so of its row too */
	TIME_OF_SLOW,    /* of an earlier RECORD_INSTANCE with the flag WINDOW_SLOW */
	TIME_OWNERS,
};

struct time_head {
	uint32_t owner;              /* enum time_owner */
	uint32_t kind;               /* as in struct record_window */
	char name[WINDOW_NAME_SIZE]; /* of the window */
	uint64_t start_ns;           /* of the instance */
	int32_t tid;                 /* likewise */
	uint32_t threads;            /* how many more have had that name */
	char comm[16];               /* untrusted; of an instance's thread too */
};

/*
 * More time, gated like the readings. The waits say what some of `parts` was spent on. Those that
 * are CULPRIT_NOT_YET replace the owner's earlier ones of that kind, and come again once they end.
 */
struct record_time {
	struct record head;
	struct time_head of;
	uint64_t parts[TIME_PARTS];
	struct timed_wait waits[];
};

enum sampling_flag {
	SAMPLING_CHAINS = 1, /* samples have their callers */
};

enum {
	SAMPLINGS_MAX = 8192
};

/*
 * Comes before its samples, and numbers the events that are sampled from 0. One of `frequency` and
 * `period` is 0. For an event that cannot be sampled, both are, `event` is empty, `note` says why,
 * and no number is taken.
 */
struct record_sampling {
	struct record head;
	uint64_t frequency, period;
	char event[EVENT_NAME_SIZE]; /* the one that is really sampled */
	char note[EVENT_NOTE_SIZE];  /* what the samples of any event leave out; may be empty */
};

/* One frame stands for all that runs inside the hooks by which evtop observes. */
#define FRAME_OF_HOOKS "(evtop's hooks)"
#define FRAME_OF_HOOKS_PATH "[evtop]"
#define FRAME_OF_JIT_PATH "[jit]"

enum frame_flag {
	FRAME_KERNEL = 1,
	FRAME_INLINED = 2, /* into the next frame of its stack */
	FRAME_AWAITED = 4, /* it stands for one address, which a RECORD_LATE_NAME may yet name */
};

/*
 * Frames are numbered from 1 in the order of their records, each before its first use. `text` is
 * the function, the path of its file and its source line ("worker.c:88"), each ended by a NUL. All
 * are untrusted, and empty if unknown.
 */
struct record_frame {
	struct record head;
	char text[];
};

#define OFFSET_UNKNOWN UINT32_MAX

/* Ends the wait of a frame that has the flag FRAME_AWAITED. Only the first one counts. */
struct record_late_name {
	struct record head;
	uint32_t frame;
	uint32_t offset; /* as in struct record_instruction, whose own it replaces */
	char function[]; /* untrusted; empty if no name came */
};

/*
 * One address in a frame. `number` counts from 1. If it is not the next one, it is 1, and all
 * earlier instructions and stacks are forgotten.
 */
struct record_instruction {
	struct record head;
	uint32_t number;
	uint32_t frame;
	uint64_t
		address; /* in a mapped file, the place in that file; a caller's follows its call */
	uint32_t offset; /* from the start of the function that is not inlined, or OFFSET_UNKNOWN */
	uint32_t unused;
};

enum stack_flag {
	STACK_OF_INSTRUCTIONS = 1, /* `frames` holds the numbers of instructions */
};

/*
 * The stacks of samples and causes alike. `number` counts from 1. If it is not the next one, the
 * stacks that had it or a higher one are forgotten, which keeps the table small in a long run.
 */
struct record_stack {
	struct record head;
	uint32_t number;
	uint32_t depth;
	uint32_t frames[]; /* `depth` of them, at least 1, innermost first */
};

/* A row of the window table, inside the scope `parent`. Numbered from 1; 0 is outside them all. */
struct record_scope {
	struct record head;
	uint32_t parent;
	uint32_t kind; /* as in struct record_window */
	char name[WINDOW_NAME_SIZE];
};

enum {
	FRAMES_MAX = 1 << 21,
	AWAITED_FRAMES_MAX = 1 << 18, /* in a whole run */
	INSTRUCTIONS_MAX = 1 << 18,   /* that are remembered */
	STACK_DEPTH_MAX = 256,
	STACKED_FRAMES_MAX = 1 << 18, /* in all the stacks that are remembered */
	SCOPES_MAX = 1 << 16,
	SCOPE_DEPTH_MAX = 128,
};

/*
 * How a sample's call chain ends. Every value above CHAIN_WHOLE, even one that only a later release
 * knows, is a reason why the outer callers are missing. stream/chain_end.h has the words.
 */
enum chain_end {
	CHAIN_UNCHECKED, /* there are no chains, or the recording does not say */
	CHAIN_WHOLE,
	CHAIN_CUT_STACK_SIZE,
	CHAIN_CUT_DEPTH,
	CHAIN_CUT_NO_TABLE,
	CHAIN_CUT_NO_FRAME_POINTER,
	CHAIN_CUT_NO_MAPPING,
	CHAIN_CUT_UNREADABLE,
	CHAIN_CUT_OTHER_STACK,
	CHAIN_ENDS,
};

enum sample_flag {
	SAMPLE_CHAIN_END = 15, /* these bits are an enum chain_end */
	/* The record goes on with a tracepoint's fields, as untrusted text that a NUL ends. */
	SAMPLE_HAS_FIELDS = 16,
};

enum {
	SAMPLE_FIELDS_SIZE = 512 /* at most */
};

/*
 * One sample, taken at head.time_ns with the gate open. Samples are in order of time among
 * themselves, but may lag behind other records.
 */
struct record_sample {
	struct record head;
	uint64_t period; /* how much of the event it stands for */
	uint64_t address;
	int32_t pid, tid, cpu;
	uint32_t scope; /* the innermost open window */
	char comm[16];  /* untrusted */
	uint32_t stack;
	uint32_t event; /* among those that are sampled, counted from 0 */
};

/* Every live thread of the target, with its figures since the run began. */
struct record_tasks {
	struct record head;
	struct task_sample tasks[];
};

/*
 * How a recording stores RECORD_TASKS. `bytes` has a mark for each of the `before` threads of the
 * last table, 1 if it is still there and unchanged. After TASK_MARKS_SIZE() come all the others.
 */
struct record_task_changes {
	struct record head;
	uint64_t before;
	uint8_t bytes[];
};

#define TASK_MARKS_SIZE(before) (((before) + 7) / 8 * 8)

enum layout_flag {
	LAYOUT_INTERVALS = 1,
	LAYOUT_SUMMARY = 2,
	LAYOUT_NO_CSV_SUMMARY = 4,
	LAYOUT_NO_MERGE = 8,
	LAYOUT_PLAIN_NUMBERS = 16,
	LAYOUT_ON_TERMINAL = 32,
	LAYOUT_INTERVAL_WINDOWS = 64, /* each interval has lines for its windows */
	LAYOUT_SAMPLE_CPU = 128,      /* evtop script prints the CPU of every sample */
};

/* How the run printed its counts, so that a report can do the same. */
struct layout_info {
	uint16_t format;    /* enum stat_format */
	uint16_t rows;      /* enum stat_rows */
	uint32_t flags;     /* enum layout_flag */
	char separator[64]; /* untrusted */
};

struct record_layout {
	struct record head;
	struct layout_info layout;
};

enum message_flag {
	MESSAGE_WARNING = 1, /* otherwise it answers a control command */
};

/* Only as long as its text needs. */
struct record_message {
	struct record head;
	char text[];
};

/* New fields go at the end. model/losses.c has a row for each kind of loss. */
struct losses {
	uint64_t ticks;   /* readings that were missed or dropped */
	uint64_t samples; /* records that the kernel could not deliver */
	uint64_t windows; /* instances missing from the window table; the totals still hold them */
	uint64_t acks;    /* acks that nobody was reading */
	uint64_t stretches; /* times on a CPU whose start was not seen: their counts are missing */
	uint64_t edges;     /* openings and closings of --in windows that could not be recorded */
	uint64_t tasks;     /* times that a task found no room to be followed */
	uint64_t foreign_calls;   /* 32-bit syscalls, which no syscall name selects */
	uint64_t throttles;       /* times that the kernel paused sampling until its next tick */
	uint64_t dropped_samples; /* that evtop took from the kernel, but could not keep */
	/* Format 1 ends here. */
	uint64_t messages;         /* warnings and answers that found the queue full */
	uint64_t task_scans;       /* likewise */
	uint64_t rejected_records; /* that made no sense to the model */
	uint64_t unassigned_ns;    /* the CPU time in `stretches` */
	/* What those are parts of, the lost ones included; 0 where it is not known. */
	uint64_t all_ticks, all_samples, all_windows, all_acks, all_cpu_ns, all_tasks;
	uint64_t all_taken_samples, all_messages, all_task_scans, all_records;
	uint64_t window_times;  /* instances whose time found the queue full for too long */
	uint64_t nested_hits;   /* that the kernel kept from the programs of --by */
	uint64_t process_notes; /* forks, execs and exits whose RECORD_PROCESS is missing */
};

/* Cumulative. */
struct record_lost {
	struct record head;
	struct losses lost;
};

/* The CPU time that the engine's hooks have taken from the target so far: a low estimate. */
struct record_overhead {
	struct record head;
	uint64_t cpu_ns;
};

/* The whole machine's load, whatever the target. It comes at the start, and before each refresh. */
struct record_load {
	struct record head;
	struct load_sample sample;
};

/* When the run began, by the kernel's CLOCK_MONOTONIC. */
struct record_clock {
	struct record head;
	uint64_t start_ns;
};

/* What makes the figures of two runs unlike. It holds nothing that identifies a host. */
struct record_machine {
	struct record head;
	struct machine_info {
		char kernel[72]; /* its release */
		char architecture[32];
		char cpu[64];  /* its model; may be empty */
		uint64_t cpus; /* online at the start */
	} machine;
};

enum end_reason {
	END_TARGET_EXITED,
	END_REQUESTED, /* by `stop`, a time limit or the user */
	END_SIGNALLED, /* evtop itself got a signal */
};

struct end_info {
	uint64_t user_ns, system_ns; /* of the command */
	int32_t exit_code;           /* of the command, unless `signal` killed it */
	int32_t signal;
	uint32_t reason;     /* enum end_reason */
	uint16_t reaped;     /* a command was launched and has ended, so the fields above hold */
	uint16_t terminated; /* evtop asked it to end */
};

struct record_end {
	struct record head;
	struct end_info end;
};

/* How many elements the array that ends `record` has. */
#define RECORD_ITEMS(record, array)                                                                \
	(((record)->head.size - sizeof(*(record))) / sizeof((record)->array[0]))
