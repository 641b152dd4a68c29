/*
 * Splits one thread's time without BPF, and does no I/O. The scheduler's two sums say how long it
 * ran and how long it waited for a CPU, but both lag: the first by up to a tick, the second until
 * the wait ends. Switch records, where there are any, say what they do not hold yet.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "event/time_part.h"

enum thread_state {
	THREAD_UNSEEN, /* no record tells */
	THREAD_ON_CPU,
	THREAD_WAITING, /* for a CPU */
	THREAD_ASLEEP,  /* or woken, which leaves no record */
	THREAD_EXITING, /* its records have ended */
	THREAD_STATES,
};

/* What /proc showed. */
struct thread_look {
	uint64_t began_ns, time_ns;
	uint64_t cpu_ns, waited_ns, turns;
	uint64_t sleeps;  /* needed only while the thread is not `recorded` */
	uint64_t held_ns; /* how long evtop has kept it waiting in a marker */
	bool at_marker;   /* it is waiting for evtop to answer one, which is `other` time */
	bool runnable;
	bool current; /* although it is runnable, the sums are known to be up to date */
};

/* Time that has been split. The caller takes it away. */
struct thread_split {
	uint64_t parts[TIME_PARTS];
	uint64_t unknown_ns; /* of PART_OTHER: it belongs to a part, but nothing tells which */
	uint64_t late_ns; /* waiting for a CPU that came to light after it was counted as blocked */
};

struct thread_time {
	struct thread_split split;
	bool recorded; /* it has a record of every switch since the last look */
	enum thread_state state;
	uint64_t since_ns; /* in that state */

	/* What is not split yet: */
	uint64_t until_ns;
	uint64_t spent_ns[THREAD_STATES];
	uint64_t turns;
	uint64_t woken_ns;  /* the end of a sleep, in which it was woken and did not run */
	uint64_t unborn_ns; /* the start, in which it may not have been born yet */
	bool slept;

	uint64_t cpu_ns, waited_ns; /* how much of each sum has been split */
	struct thread_look last;
	uint64_t current_ns; /* the sums were up to date at some moment since then */
	uint64_t doubt_ns;   /* was cut off as unknown, and may yet turn up in a sum */
	bool doubt_is_lag;   /* all of it will */
	bool assumed;        /* its present sleep was cut without a look */

	uint64_t answered_ns; /* unless 0, it is in a marker, which was answered then */
	uint64_t marker_ns, marker_wait_ns;
};

/* Of a thread that was running before. */
void thread_time_start(struct thread_time *time, const struct thread_look *look);
/* Of one that is born then, with sums of 0. */
void thread_time_bear(struct thread_time *time, uint64_t time_ns, bool recorded);
/* Of one that has no records, and was born at some time between these. */
void thread_time_bear_between(struct thread_time *time, uint64_t earliest_ns, uint64_t latest_ns);

/* A record. Their times never go back. */
void thread_time_move(struct thread_time *time, enum thread_state state, uint64_t time_ns);
void thread_time_lose_records(struct thread_time *time, uint64_t time_ns);

/* Splits what can be split. With `cut`, the rest is unknown; without, it waits for the next look.
 */
void thread_time_look(struct thread_time *time, const struct thread_look *look, bool cut);

/* Whether it went to sleep before the last look, and has not run since. */
bool thread_time_is_dormant(const struct thread_time *time);
/* Cuts the time of such a thread, taking it not to have been woken. */
void thread_time_assume_asleep(struct thread_time *time, uint64_t time_ns);

/* It was found dead. `look` is of its zombie, or else NULL. */
void thread_time_end(struct thread_time *time, const struct thread_look *look, uint64_t time_ns);
