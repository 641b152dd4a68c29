/*
 * The provider of time for a run that has no engine. It tells running, runnable and blocked by
 * thread name, by task and for regions, and nothing of the waits.
 */
#pragma once

#include "capture/count/marker_slots.h"
#include "capture/count/timing.h"
#include "kernel/perf/target.h"

struct proc_time;

/*
 * Unless `for_regions` is NULL, only time inside regions counts, and the collector's thread will
 * set *for_regions for those who mark them.
 */
struct time_provider *proc_time_new(const struct target *target, struct proc_time **for_regions);

/* A thread's time so far, at the edge of a region. */
struct time_mark {
	bool is_set;
	uint64_t time_ns;
	int32_t pid, tid; /* 0 if the thread is not followed */
	char comm[16];
	uint64_t parts[TIME_PARTS];
};

/* Call it for every marker, before its mark. `slot` is NULL if the thread waits for an ack. */
void proc_time_take_marker(struct proc_time *time, pid_t tid, const struct marker_slot *slots,
			   const struct marker_slot *slot);

/*
 * The thread has sent a marker, which took effect at `time_ns` into the run. `inside` is whether
 * it is in a region from then on. With `time` NULL, the mark is not set.
 */
struct time_mark proc_time_mark(struct proc_time *time, pid_t tid, uint64_t time_ns, bool inside);

/* Call it just before the answer goes out. */
void proc_time_answer_marker(struct proc_time *time, pid_t tid);

/* The markers that were read are answered. `queued` is whether more are waiting. */
void proc_time_await_markers(struct proc_time *time, bool queued);

/* Call it after the region's RECORD_WINDOW is on the stream. */
void proc_time_add_region(struct proc_time *time, const char *name, uint64_t start_ns,
			  uint16_t flags, const struct time_mark *from, const struct time_mark *to);
