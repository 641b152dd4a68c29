/*
 * A source of records: anything that follows the target during a run. The collector keeps a list
 * of them, and tells each what happens through its table of operations.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/loop.h"
#include "stream/record.h"

enum {
	GATE_DEPTH_MAX = 64 /* named control windows that can be open at once */
};

enum edge_type {
	/* The gate's new state: */
	EDGE_CLOSED,
	EDGE_OPEN,
	EDGE_OPEN_AS_WINDOW, /* the unnamed one */
	/* Of a named control window, or of a region that is marked through the channel: */
	EDGE_BEGIN,
	EDGE_END,
	/* Of one sampled event, while the gate stays open for others: */
	EDGE_EVENT_OFF,
	EDGE_EVENT_ON,
};

struct edge {
	uint64_t time_ns; /* into the run */
	enum edge_type type;
	/* For EDGE_BEGIN and EDGE_END: */
	enum window_kind kind;
	uint32_t tid; /* for a region */
	char name[WINDOW_NAME_SIZE];
	uint32_t event; /* for the last two types: among those that are sampled */
};

struct source;

/*
 * Any of these may be NULL. One thread at a time calls them, during the run the collector's, so
 * only `finish` and `free` may wait. Times are into the run, and never go back.
 */
struct source_ops {
	/* Adds to the loop the descriptors that it wants to be served on the collector's thread. */
	void (*watch)(struct source *source, struct loop *loop);
	/* The target is running. */
	void (*start)(struct source *source);

	/* The gate's state, which need not have changed. A client is waiting for its ack. */
	void (*gate)(struct source *source, enum edge_type state, uint64_t time_ns);
	/* Comes before `gate` for each event, by its id, if the gate is open for any. */
	void (*event)(struct source *source, size_t event, bool on, uint64_t time_ns);
	/* An EDGE_BEGIN or EDGE_END, for which a client is waiting too. */
	void (*window)(struct source *source, const struct edge *edge);

	uint64_t tick_ns;
	void (*tick)(struct source *source);
	/* A reading follows, other than one for -I alone. `flags` are enum reading_flag. */
	void (*reading)(struct source *source, uint16_t flags, uint64_t time_ns);
	/* A reading for -I alone follows. It may come a thousand times a second. */
	void (*interval)(struct source *source);
	/* The split with that number is no longer wanted. */
	void (*end_split)(struct source *source, size_t number);
	/* A CPU has come online. */
	void (*add_cpu)(struct source *source, int cpu);
	/* Adds all that it has lost so far. */
	void (*losses)(const struct source *source, struct losses *lost);
	/* How it samples the event with that id, or NULL if it does not. */
	const struct record_sampling *(*sampling)(const struct source *source, size_t event);

	/* The command may have exited, and has not been reaped. */
	void (*exited)(struct source *source, pid_t pid);
	/* Counting is over, whatever the gate says from now on. The final reading comes next. */
	void (*stop)(struct source *source);
	/* Waits until all its records are on the stream. */
	void (*finish)(struct source *source);
	void (*free)(struct source *source);
};

/* The first member of a source's own struct, so that its operations can cast to that. */
struct source {
	const struct source_ops *ops;
	size_t gated_by; /* plus one: the id of the event that its gate follows; 0 for any event */
	/* The list's: */
	struct source *next;
	struct loop_entry *timer;
};

#define SOURCE_EACH(item, first)                                                                   \
	for (struct source * (item) = (first); (item); (item) = (item)->next)

/* Calls an operation on each source of a list that has it. */
#define SOURCE_CALL(first, operation, ...)                                                         \
	do {                                                                                       \
		SOURCE_EACH(each_, first)                                                          \
			if (each_->ops->operation)                                                 \
				each_->ops->operation(each_, ##__VA_ARGS__);                       \
	} while (0)
