/* Which rows the Events view has: events, their siblings and CPUs, and folds of those with no
 * number. */
#pragma once

#include "base/ids.h"
#include "model/difference.h"
#include "ui/widgets/list.h"

enum event_column {
	EVENT_COLUMN_NAME,
	EVENT_COLUMN_KIND,
	EVENT_COLUMN_TOTAL,
	EVENT_COLUMN_RATE,
	EVENT_COLUMN_IN_WINDOW,
	EVENT_COLUMN_MEAN,
	EVENT_COLUMN_WHOLE,
	EVENT_COLUMN_SHARE,
	EVENT_COLUMN_HISTORY,
	EVENT_COLUMN_MOSTLY,
	EVENT_COLUMN_REMARK,
	EVENT_COLUMNS
};

/* A zeroed one is empty. A row's item is its event, or the first event of its fold. */
struct event_rows {
	struct list list;
	id_set by_cpu;     /* the events that are shown by CPU */
	id_set open_folds; /* by their first event */
	bool gated;        /* the gate is in use */
	bool resumed;      /* it was, but now a broad target is simply being watched again */

	/* From event_rows_fill() to the end of that draw: */
	const struct difference *totals;
	VEC(struct value) values; /* by event id */
};

enum event_row_kind {
	ROW_OF_EVENT,
	ROW_OF_CPU,
	ROW_OF_FOLD,
};

enum event_row_kind event_row_kind(uint64_t key);
size_t event_row_id(uint64_t key);
size_t event_row_cell(uint64_t key); /* of a ROW_OF_CPU */

void event_rows_fill(struct event_rows *rows, const struct difference *totals);
void event_rows_free(struct event_rows *rows);

/* Selects the event's own row, opening the fold that hides it. Call it before the fill. */
void event_rows_select(struct event_rows *rows, const struct model *model, size_t id);
/* The same between draws, from the row of one of its CPUs. */
void event_rows_return_to(struct event_rows *rows, size_t id);

bool event_rows_is_open(const struct event_rows *rows, size_t fold);

/* The events that have no number for the same reason as `event`, itself included. */
struct event_fold {
	size_t first, count;
	bool same_kind;
};
struct event_fold event_fold_of(const struct model *model, const struct model_event *event);

/* Per second in the latest refresh or, once the run has ended, on average. Negative for none. */
double event_rate(const struct difference *totals, const struct model_event *event,
		  struct value total, struct value latest);
/* In a finished instance of the window in focus. Negative if there is none. */
double event_mean(const struct model *model, const struct model_event *event);
/* The percentage of the whole run's count that fell inside --in; negative if there is none. */
double event_share(const struct difference *totals, const struct model_event *event,
		   struct value inside);
