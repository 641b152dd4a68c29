/*
 * What fell in a row's windows in each of the latest refreshes. An instance that the kernel keeps
 * counts in the refresh in which it ends. A window of the control channel counts as it goes.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"
#include "model/span.h"
#include "stream/record.h"

struct model;
struct window_instance;
struct window_row;
struct window_table;

enum {
	ROW_HISTORIES_MAX = 128, /* later rows remember only the latest refresh */
	OPEN_WINDOWS_MAX = 16,   /* those that nest deeper count when they close */
};

/* What a history is of. */
enum row_series {
	ROW_SERIES_INSTANCES,
	ROW_SERIES_ERRORS,
	ROW_SERIES_WALL_NS,
	ROW_SERIES_EVENTS, /* plus the event's id */
};

/* A zeroed one is empty. */
struct row_history {
	size_t depth;          /* how many refreshes it holds, with the one under way */
	uint64_t newest;       /* the number of the last one that it holds */
	VEC(uint64_t) totals;  /* by series: all that was ever entered */
	VEC(uint64_t) amounts; /* for each series a ring of `depth`, by refresh number */
};

/* A window of the control channel. It has no row before the first of its name closes. */
struct open_history {
	char name[WINDOW_NAME_SIZE]; /* untrusted */
	uint64_t start_ns;
	struct row_history history;
};

struct refresh_log {
	uint64_t count;                       /* of those that have ended */
	uint64_t ends_ns[HISTORY_LENGTH + 1]; /* a ring; use row_history_period() */
	size_t long_histories;
	VEC(struct open_history) open; /* outermost first */
};

struct period {
	uint64_t from_ns, to_ns;
};

/* How many of the latest refreshes the row knows of. Ages count from 0, the latest. */
size_t row_history_length(const struct model *model, const struct window_row *row);
/* Whether it is among the rows that remember more than the latest refresh. */
bool row_history_is_long(const struct window_row *row);

/* `age` is below HISTORY_LENGTH and the number of refreshes. */
struct period row_history_period(const struct model *model, size_t age);

/* 0 at an age that the row does not know of. `series` is an enum row_series. */
uint64_t row_history_value(const struct model *model, const struct window_row *row, size_t series,
			   size_t age);
/* Per second; negative at such an age, and for an event that the row does not count. */
double row_history_rate(const struct model *model, const struct window_row *row, size_t series,
			size_t age);

/* The rest is for model_apply(). */

/* Call it when the row's figures have changed. `closed` is the whole-target instance, or NULL. */
void row_history_update(struct window_table *table, struct window_row *row,
			const struct window_instance *closed);
/* Call these when model->gate has changed, and when SPAN_REFRESH has advanced. */
void row_history_follow_gate(struct model *model);
void row_history_end_refresh(struct model *model);

void row_history_unshare(struct row_history *history);
void row_history_free(struct row_history *history);
