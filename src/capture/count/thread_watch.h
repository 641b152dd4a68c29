/*
 * Follows every thread of a target without BPF, and splits the time of each. It learns of births
 * from switch records, or from /proc where perf is refused.
 */
#pragma once

#include "base/hash.h"
#include "capture/count/marker_slots.h"
#include "capture/count/switch_records.h"
#include "capture/count/thread_time.h"
#include "stream/record.h"

struct watched_thread {
	UT_hash_handle hh;
	struct task_count_head task;
	struct thread_time time;
	bool looked_at;
	bool must_list; /* it may have offspring that are not followed yet */
	bool kept;      /* by the caller, even once it has exited */

	/* The caller's: */
	bool is_counted;
	bool takes_acks; /* its last marker had no slot */
	char counted_as[16];
	uint64_t total[TIME_PARTS], told[TIME_PARTS];
};

/* Set the first two on a zeroed one. An open one must not move. */
struct thread_watch {
	/* Takes away thread->time.split. The last call for a thread has task.exited set. */
	void (*collect)(void *context, struct watched_thread *thread);
	void *context;

	/* Where markers wait, and the one that is being served. Either may be NULL. */
	const struct marker_slot *slots, *slot;

	struct target target;
	struct switch_records switches;
	bool has_records;
	struct watched_thread *by_tid; /* those that have not exited */
	VEC(struct watched_thread *) threads;
	size_t next;                  /* in the round that is under way */
	uint64_t round_ns, listed_ns; /* when it began, and when the one before it did */
	uint64_t own_wait_ns;         /* for a CPU, when it last had no marker to answer */
	uint64_t queued_ns;           /* since when markers have been waiting, or 0 */
	uint64_t cut_ns;              /* all time before then has been split */
	id_set listed;                /* processes whose threads it has listed */
};

void thread_watch_open(struct thread_watch *watch, const struct target *target);
void thread_watch_close(struct thread_watch *watch);

/* Takes the records up to that clock_now(). Call it whenever a ring of `switches` is readable. */
void thread_watch_drain(struct thread_watch *watch, uint64_t until_ns);

/* Looks at the next threads, for about a millisecond. Returns true at the end of a round. */
bool thread_watch_continue(struct thread_watch *watch);
/* Splits all time up to now. In haste, it looks at few of the threads that have not run. */
void thread_watch_cut(struct thread_watch *watch, bool in_haste);

/* NULL if no live thread of the target has that id. */
struct watched_thread *thread_watch_find(struct thread_watch *watch, pid_t tid);
/* Splits the time of a thread that is waiting for the answer to a marker. */
void thread_watch_cut_at_marker(struct thread_watch *watch, struct watched_thread *thread);
/* From now on, what that thread waits for is a CPU. */
void thread_watch_answer_marker(struct thread_watch *watch, pid_t tid);
/* The calling thread has answered the markers that it read. `queued` is whether more are waiting.
 */
void thread_watch_await_markers(struct thread_watch *watch, bool queued);
/* Call it as soon as the thread has exited, and before it is reaped. */
void thread_watch_see_exit(struct thread_watch *watch, pid_t tid);
