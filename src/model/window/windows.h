/* The window table: a row per name, with its latest instances and a histogram per event. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"
#include "model/time/time_account.h"
#include "model/window/histogram.h"
#include "model/window/row_history.h"
#include "stream/record.h"

enum {
	WINDOW_ROWS_MAX = 10000,   /* further whole-target names share the row WINDOW_OVERFLOW */
	WINDOW_ROWS_COMPACT = 128, /* the same, in a compact table */
	WINDOW_INSTANCES_MAX =
		1000, /* kept for each of the first WINDOW_DETAILED_ROWS to have any */
	WINDOW_DETAILED_ROWS = 64,
	WINDOW_INSTANCES_FEW = 8, /* kept for each later row */
};

struct window_value {
	uint64_t number;
	enum status status;
	bool partial; /* the event was added or removed while the window was open */
	bool absent;  /* the event did not exist during the window */
};

struct window_instance {
	uint64_t number; /* 1 for the first that was listed; the kernel may skip some */
	uint64_t start_ns, end_ns;
	int32_t pid, tid;
	uint32_t run; /* in a sum of runs, the one that its times are of, from 1; otherwise 0 */
	bool unfinished;
	VEC(struct window_value) values; /* by event id; use window_instance_value() */
};

/* One of the longest instances of a row. Its thread's name and its time come a moment after it. */
struct slow_instance {
	struct window_instance instance;
	bool described;
	char comm[16]; /* untrusted; empty if it covers the whole target */
	struct time_account time;
};

/* The instance that had the most of something, among those that the model was told of. */
struct window_peak {
	uint64_t number;
	uint64_t start_ns, length_ns;
	int32_t tid;
	bool seen;
};

/* Unfinished instances and partial values stay out of the histogram. */
struct window_column {
	struct histogram histogram;
	enum status status;  /* of the histogram's figures, or why it is empty */
	uint64_t unfinished; /* what fell in unfinished instances */
	bool absent;         /* the event is not counted in this row */
};

struct window_row {
	char name[WINDOW_NAME_SIZE]; /* untrusted */
	enum window_kind kind;
	bool per_thread; /* kept by the kernel; otherwise each instance covers the whole target */
	bool awaited;    /* instances have come, but no figures yet */
	bool has_errors; /* `errors` is known: only for syscalls, and not in old recordings */
	uint64_t count, unfinished;
	uint64_t errors; /* among `count` */
	uint64_t unfinished_ns;
	struct histogram wall_ns;
	VEC(struct window_column) columns; /* by event id; use window_column() */
	VEC(struct window_instance) ring;  /* use window_instance() */
	size_t oldest, ring_limit;
	uint64_t listed;
	VEC(struct slow_instance) slowest; /* longest first; none is unfinished */
	struct time_account time;          /* in all its instances, unfinished ones too */
	struct histogram
		part_ns[TIME_PARTS]; /* of the finished ones; empty if they are not split */
	struct window_peak longest;
	VEC(struct window_peak) peaks; /* by event id */
	VEC(char) note;                /* use window_note() */
	struct row_history history;
};

struct window_cost_value {
	struct window_value value;
	uint64_t step; /* as in struct percentile */
};

/* What opening and closing a window costs by itself: the medians of some empty ones. */
struct window_cost {
	uint64_t wall_ns; /* 0 unless it was measured */
	uint64_t wall_step;
	VEC(struct window_cost_value) values; /* by event id; use window_cost_value() */
};

struct window_index;

/* A zeroed one is empty. Rows keep their position for the whole run. */
struct window_table {
	VEC(struct window_row) rows;
	struct window_cost costs[WINDOW_KINDS_MAX];
	size_t kernel_rows, rings;
	size_t slowest_limit;      /* how many each row keeps */
	size_t instances, buckets; /* how many all rows hold */
	size_t slow, slow_waits;   /* how many of those instances are slow, and their waits */
	bool compact;              /* see model_make_compact() */
	struct refresh_log refreshes;
	struct window_index *index;
};

/* Adds an instance that covers the whole target to its row. Takes over instance->values. */
void windows_add(struct window_table *table, enum window_kind kind, const char *name,
		 struct window_instance *instance);

/* A row that covers the whole target, made if need be. Past the limit, it is WINDOW_OVERFLOW. */
struct window_row *windows_target_row(struct window_table *table, enum window_kind kind,
				      const char *name);
/* Makes the row if need be. NULL if there are WINDOW_ROWS_MAX such rows already. */
struct window_row *windows_kernel_row(struct window_table *table, enum window_kind kind,
				      const char *name);
/* The row WINDOW_OVERFLOW among those, for which there is always room. */
struct window_row *windows_kernel_overflow_row(struct window_table *table, enum window_kind kind);
/* Lists an instance and leaves the row's figures alone. Takes over instance->values. */
void windows_list(struct window_table *table, struct window_row *row,
		  const struct window_instance *instance);
/* Keeps a copy of the instance, if it is among the row's slowest. Returns that, or NULL. */
struct slow_instance *windows_offer_slow(struct window_table *table, struct window_row *row,
					 const struct window_instance *instance);
/* NULL if that instance is not among them. */
struct slow_instance *windows_find_slow(const struct window_row *row, uint64_t start_ns,
					int32_t tid);
/* For a finished instance of a row that covers the whole target. */
void windows_add_parts(struct window_table *table, struct window_row *row,
		       const uint64_t parts[TIME_PARTS]);
/* Moves the figures of `from` into the row, which keeps its name and instances. */
void window_replace_figures(struct window_table *table, struct window_row *row,
			    struct window_row *from);
/* Adds those of `from`, a row of another run. It leaves out the time and the instances. */
void window_add_figures(struct window_table *table, struct window_row *row,
			const struct window_row *from);
void window_free_figures(struct window_row *row);

/* Among the rows that cover the whole target. NULL if no window of that name has closed. */
const struct window_row *windows_find(const struct window_table *table, enum window_kind kind,
				      const char *name);

/* Among those that the kernel keeps, or NULL. */
const struct window_row *windows_find_kernel_row(const struct window_table *table,
						 enum window_kind kind, const char *name);

/* What its figures leave out, in sentences. Untrusted, and usually empty. */
const char *window_note(const struct window_row *row);

/* NULL if the row has no figure for that event. */
const struct window_column *window_column(const struct window_row *row, size_t event);

/* Whether an instance's time is one thread's. A region's is, even if its counts are the target's.
 */
static inline bool window_times_one_thread(const struct window_row *row)
{
	return row->per_thread || row->kind == WINDOW_REGION;
}

static inline uint64_t window_length(const struct window_instance *instance)
{
	return instance->end_ns - instance->start_ns;
}

/* In order of opening; `index` is below row->ring.len. */
const struct window_instance *window_instance(const struct window_row *row, size_t index);

struct window_value window_instance_value(const struct window_row *row,
					  const struct window_instance *instance, size_t event);

/*
 * The cost that applies to the row: whatever covers the whole target goes by the control channel.
 */
const struct window_cost *window_cost(const struct window_table *table,
				      const struct window_row *row);
struct window_cost_value window_cost_value(const struct window_cost *cost, size_t event);

/* Gives a table that was copied by assignment its own memory. */
void windows_unshare(struct window_table *table);
void windows_free(struct window_table *table);
