/* Drives a model with the records that tell of time. Each record must be accepted. */
#pragma once

#include "tests/unit/feed.h"

/* Running, runnable, blocked and other. Those at the end may be left out. */
#define PARTS(...) ((const uint64_t[TIME_PARTS]){ __VA_ARGS__ })
#define WAITS(...) FEED_LIST(struct timed_wait, __VA_ARGS__)
#define NO_WAITS NULL, 0

/* `count` waits of equal length. More members of the key may follow: `.culprit_site = flush`. */
#define BLOCKED(at, ns, count, ...)                                                                \
	{                                                                                          \
		{ .site = (at), .part = PART_BLOCKED, __VA_ARGS__ }, (ns), (count),                \
			(ns) / (count), 0                                                          \
	}
#define RUNNABLE(why, ns, count, ...)                                                              \
	{                                                                                          \
		{ .part = PART_RUNNABLE, .cause = (why), __VA_ARGS__ }, (ns), (count),             \
			(ns) / (count), 0                                                          \
	}
#define BY_TASK(name) .culprit_kind = CULPRIT_TASK, .culprit = name

/* Turns on causes and time, with those timing flags. It must come before any window. */
void feed_timing(struct model *model, uint16_t flags, size_t slowest_limit);

/*
 * A place where threads leave their CPU. Its stack is the kernel's `schedule`, `function`, and
 * `caller`. Returns the number that a wait gives it.
 */
uint32_t feed_site(struct model *model, enum cause cause, const char *function, const char *source,
		   const char *caller);

/* Returns model_apply()'s result. */
int feed_try_time(struct model *model, struct time_head of, uint16_t flags, const uint64_t *parts,
		  const struct timed_wait *waits, size_t length);

/* `threads` is how many more have had that name. */
void feed_thread_time(struct model *model, const char *comm, uint32_t threads,
		      const uint64_t *parts, const struct timed_wait *waits, size_t length);

/* A row of regions that the kernel keeps: `count` instances like `usual`, and one like `odd`. */
void feed_timed_row(struct model *model, const char *name, uint64_t count, const uint64_t *usual,
		    const uint64_t *odd);
/* More waits of such a row. */
void feed_row_waits(struct model *model, const char *name, const struct timed_wait *waits,
		    size_t length);
/* One of its slowest, as long as its parts, in a thread named "worker" of process 100. */
void feed_slow(struct model *model, const char *name, int32_t tid, uint64_t start_ns,
	       const uint64_t *parts, const struct timed_wait *waits, size_t length);

/* A control window that is as long as its parts and counts nothing, and then its time. */
void feed_timed_window(struct model *model, const char *name, uint64_t start_ns, uint16_t flags,
		       const uint64_t *parts, const struct timed_wait *waits, size_t length);
