/*
 * Records in, state out. The model does no I/O and reads no clock. Views and outputs read its
 * fields directly; only model_apply() writes them. A zeroed model is empty.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"
#include "base/number.h"
#include "model/focus.h"
#include "model/load.h"
#include "model/names.h"
#include "model/span.h"
#include "model/split/splits.h"
#include "model/stack/frames.h"
#include "model/stack/profile.h"
#include "model/stack/sites.h"
#include "model/task/processes.h"
#include "model/task/task_counts.h"
#include "model/task/task_history.h"
#include "model/task/tasks.h"
#include "model/time/time_account.h"
#include "model/window/windows.h"
#include "stream/record.h"

struct count_range {
	struct count from, to;
};

struct cell {
	struct count_range spans[SPANS];
};

/* An event's id is its position in the model, and is never reused. */
struct model_event {
	struct event_info info;
	uint64_t added_ns, removed_ns;
	VEC(struct cell) cells;         /* one for each of its slots */
	double history[HISTORY_LENGTH]; /* per second, oldest first; negative for no value */
	size_t history_length;
	struct window_value in_window; /* the innermost open window so far, or else the last one */
	struct count whole;            /* use model_whole() */
	bool has_whole, by_task;
	size_t task_count_column;
};

struct model {
	struct run_info run;
	uint64_t monotonic_ns; /* the kernel's clock when the run began; 0 if that is not known */
	struct machine_info machine; /* with no CPUs if it is not known */
	VEC(struct slot) slots;
	VEC(struct model_event) events;
	struct {
		uint64_t from_ns, to_ns;
		uint64_t open_from_ns, open_to_ns; /* time with the gate open, up to each end */
	} spans[SPANS];
	uint64_t
		delay_ns; /* how long -D kept everything from being counted; 0 until that is over */
	struct gate_info gate;
	char last_window[WINDOW_NAME_SIZE]; /* the one that closed last; empty before the first */
	struct window_table windows;
	struct task_table tasks;
	struct task_count_table task_counts;
	struct process_table processes;
	struct load load;
	struct task_history task_history;
	struct names names;
	struct frame_table frames;
	struct split_table splits;
	struct site_table why;
	struct time_table time;
	struct profile profile;
	struct losses lost; /* as the run told them; see model/losses.h */
	uint64_t records, rejected_records;
	uint64_t overhead_ns;      /* see model/overhead.h */
	struct layout_info layout; /* only from a recording */
	uint64_t readings;
	char warning[256]; /* the latest; untrusted */
	uint64_t warnings;
	bool compact; /* see model_make_compact() */
	bool ended;
	struct end_info end;
	uint64_t origin_ns; /* of a side run: when it began, by the clock of the main run */
	uint32_t runs;      /* how many it is the sum of; 0 except in a struct run_sum */
	struct focus focus; /* zeroed, except in what focus_narrow() makes */
};

/* Returns 0, or -EBADMSG for a record that makes no sense here, which is only counted. */
int model_apply(struct model *model, const struct record *record);

/*
 * For an empty model whose run may last for months. It then keeps no tasks and no culprits, few
 * names and instances, and histograms only as fine as the kernel's. Every total stays exact.
 */
void model_make_compact(struct model *model);

void model_copy(struct model *to, const struct model *from);
void model_free(struct model *model);

uint64_t model_span_ns(const struct model *model, enum span span);

/* The value of one count of that event. */
struct value model_interpret(const struct event_info *info, struct count count);

/* What happened between two readings, or for a level, the later one. */
struct value model_between(const struct event_info *info, struct count from, struct count to);
/* What a window counted. A level has no such value. */
struct value model_in_window(const struct event_info *info, struct count count);

/* The value of a count that the gate has no hold on. */
struct value model_ungated(const struct model_event *event, struct count count);

/* With --in: the event's count whatever the windows and the gate. False if there is none. */
bool model_whole(const struct model_event *event, struct value *value);

/* Over all of the event's slots. */
struct value model_value(const struct model_event *event, enum span span);
/* `cell` is below info.slot_count, and belongs to the slot info.slot_first + cell. */
struct value model_cell_value(const struct model_event *event, size_t cell, enum span span);

/* Whether the event has a counter in that cell. A PMU may serve only some CPUs. */
bool model_cell_exists(const struct model *model, const struct model_event *event, size_t cell);

/* Per second of wall time in which the event existed; negative if there is no rate. */
double model_rate(const struct model *model, const struct model_event *event, uint64_t number,
		  enum span span);

/* A figure of that event, or with NULL a wall time, that was rounded to `step`, at least 1. */
struct number model_rounded(const struct event_info *info, uint64_t value, uint64_t step);

/* Whether it has had to share a hardware counter with other events. */
bool model_takes_turns(const struct model_event *event);

/* Whether it is one that the user asked for, and has not removed. */
bool model_is_listed(const struct model_event *event);

/* The first listed event with that canonical name, or NULL. */
const struct model_event *model_find(const struct model *model, const char *canonical);

/* The event whose cells are this one's CPUs: itself, its ROLE_SPLIT twin, or NULL. */
const struct model_event *model_by_cpu(const struct model *model, const struct model_event *event);

/* Why the value is missing or inexact, or what it leaves out. Empty if there is nothing to say. */
struct note {
	char text[EVENT_NOTE_SIZE + 128];
};
struct note model_note(const struct model *model, const struct model_event *event);

/* Its first sentence, less as many of the last clauses as keep it from fitting in `room` bytes. */
struct note note_in_brief(const char *note, int room);

bool model_is_of_cpus(const struct model *model);
/* Whether it is a clock on whole CPUs, which runs whether they are busy or not. */
bool model_includes_idle(const struct model *model, const struct model_event *event);

/* SIGSEGV. Empty unless the command died of a signal. */
struct number model_signal_name(const struct model *model);
/* "was killed by SIGSEGV (Segmentation fault)". Empty if it exited, or died as evtop asked it to.
 */
struct note model_death(const struct model *model);
