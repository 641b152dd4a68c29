#include "ui/views/event/event_terms.h"

#include "ui/views/event/event_table.h"

enum {
	LOAD,
	KIND,
	AVERAGE,
	MEAN,
	INSIDE,
	SHARE,
	IN_WINDOW,
	HISTORY,
	MOSTLY,
	GROUP,
	UNSEEN,
	RUNNABLE,
	INTERRUPTS,
	SIBLING,
	BUSY,
	USER_ONLY,
	FROM_PROC,
	FROM_RECORDS,
	IN_TURNS,
	ESTIMATE,
	PARTIAL,
	TERMS,
};

const struct term event_terms[TERMS + 1] = {
	[LOAD] = { "CPU, runnable",
		   "how busy the machine is; tasks that want a CPU and have none" },
	[KIND] = { "sw, tp, hw", "a software event, a tracepoint, a hardware counter" },
	[AVERAGE] = { "AVG/s", "the total, divided by the seconds that it covers" },
	[MEAN] = { "MEAN", "the count in one finished instance of the window" },
	[INSIDE] = { "INSIDE", "the count that fell inside the windows" },
	[SHARE] = { "SHARE", "of the whole run's count, inside windows or not" },
	[IN_WINDOW] = { "IN WINDOW", "the count in the open window; LAST WIN, in the last one" },
	[HISTORY] = { "HISTORY", "the rate, newest at the right; each row has its own scale" },
	[MOSTLY] = { "MOSTLY", "the commands with the largest shares of the event's count" },
	[GROUP] = { "cc1 x12", "12 processes named cc1 lived in the interval, if briefly" },
	[UNSEEN] = { "(unseen)", "tasks out of sight: outside this container, or too brief" },
	[RUNNABLE] = { "RUNNABLE", "ready to run, but without a CPU; 100% is one thread, always" },
	[INTERRUPTS] = { "(in interrupts)",
			 "the task that was running is a bystander, so none is named" },
	[SIBLING] = { "= equal, 2 fewer",
		      "a tracepoint's total, against the event that it hangs from" },
	[BUSY] = { "busy", "the clock without idle time; 1.00 CPU is one CPU kept busy" },
	[USER_ONLY] = { "user-only", "the kernel's share of the count is not permitted" },
	[FROM_PROC] = { "from /proc", "perf's counter is not permitted, and /proc stands in" },
	[FROM_RECORDS] = { "from records", "counted from the kernel's record of each switch" },
	[IN_TURNS] = { "in turns", "it shares a hardware counter, and has no count by task" },
	[ESTIMATE] = { "~1,234", "an estimate, from the time for which it had a counter" },
	[PARTIAL] = { "1,234*", "a count that covers only part of the window" },
};

static unsigned bit_if(unsigned term, bool shown)
{
	return shown ? 1U << term : 0;
}

static bool has_column(const struct event_rows *rows, enum event_column column)
{
	return rows->list.columns[column].width;
}

static unsigned terms_of_row(const struct event_rows *rows, const struct row *row)
{
	const struct model_event *event = row->item;
	const enum status status = rows->values.at[event_row_id(row->key)].status;

	if (event_row_kind(row->key) != ROW_OF_EVENT || !status_has_value(status))
		return 0;
	return bit_if(INTERRUPTS, has_column(rows, EVENT_COLUMN_MOSTLY) &&
					  explain_context(event->info.canonical)) |
	       bit_if(SIBLING, row->child) |
	       bit_if(BUSY, event_table_shows_busy_time(rows, event)) |
	       bit_if(USER_ONLY, event->info.status == STATUS_USER_ONLY) |
	       bit_if(FROM_PROC, event->info.source == SOURCE_PROC) |
	       bit_if(FROM_RECORDS, event->info.source == SOURCE_SWITCH_RECORDS) |
	       bit_if(IN_TURNS, model_takes_turns(event)) |
	       bit_if(ESTIMATE, status == STATUS_SCALED) |
	       bit_if(PARTIAL,
		      has_column(rows, EVENT_COLUMN_IN_WINDOW) && event->in_window.partial);
}

unsigned event_terms_shown(const struct event_rows *rows)
{
	const struct model *model = rows->totals->model;
	unsigned shown = bit_if(LOAD, model->load.known) |
			 bit_if(KIND, has_column(rows, EVENT_COLUMN_KIND)) |
			 bit_if(AVERAGE, has_column(rows, EVENT_COLUMN_RATE) && model->ended) |
			 bit_if(MEAN, has_column(rows, EVENT_COLUMN_MEAN)) |
			 bit_if(INSIDE, model->run.narrowed || model->focus.window) |
			 bit_if(SHARE, has_column(rows, EVENT_COLUMN_SHARE)) |
			 bit_if(IN_WINDOW, has_column(rows, EVENT_COLUMN_IN_WINDOW)) |
			 bit_if(HISTORY, has_column(rows, EVENT_COLUMN_HISTORY)) |
			 bit_if(MOSTLY, has_column(rows, EVENT_COLUMN_MOSTLY)) |
			 bit_if(GROUP, !model->focus.window) |
			 bit_if(RUNNABLE, !model->focus.window) |
			 bit_if(UNSEEN, has_column(rows, EVENT_COLUMN_MOSTLY) &&
						model->run.kind > TARGET_THREADS);

	VEC_EACH(row, rows->list.rows)
		shown |= terms_of_row(rows, row);
	return shown;
}
