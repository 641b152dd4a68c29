/* What one --budget says. It looks nothing up on the machine, and accepts any bytes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "event/event.h"
#include "stream/record.h"

enum budget_statistic {
	BUDGET_TOTAL,
	BUDGET_MAX,
	BUDGET_P50,
	BUDGET_P99,
	BUDGET_STATISTICS,
};

enum budget_unit {
	BUDGET_PLAIN, /* a count, or an amount in the unit that the event has from sysfs */
	BUDGET_TIME,
};

/* Its texts are untrusted. */
struct budget {
	const char *text; /* as typed; borrowed */
	enum budget_statistic statistic;
	char event[EVENT_NAME_SIZE];
	char window[WINDOW_NAME_SIZE + 16]; /* NAME or KIND:NAME; empty for the whole run */
	enum budget_unit unit;
	uint64_t limit;  /* rounded down; a time is in nanoseconds */
	double fraction; /* what that left out */
};

typedef VEC(struct budget) budget_list;

/* Appends `[total|max|p50|p99] EVENT <= VALUE [in WINDOW]`, or on failure nothing. */
int budget_parse(budget_list *budgets, const char *text, struct error *error);

const char *budget_statistic_name(enum budget_statistic statistic);
bool budget_is_of_wall_time(const struct budget *budget);

/* The name of its event, less a final :u. Returns whether there was one. */
bool budget_plain_event(const struct budget *budget, char name[EVENT_NAME_SIZE]);

/* How well an event fits the name in a budget. A budget covers all that fit best. */
enum budget_fit {
	BUDGET_NO_FIT,
	BUDGET_FITS_AS_BOUND, /* it counts both modes, and the budget limits user mode alone */
	BUDGET_FITS_BY_ALIAS, /* it counts the same under another name */
	BUDGET_FITS_BY_NAME,
};

enum budget_fit budget_fit(const struct budget *budget, const struct event_info *info);
/* `kind` is the name of the window's kind, such as "region". */
bool budget_covers_window(const struct budget *budget, const char *kind, const char *name);

/* Refuses a budget that makes no sense for that event, or with NULL for wall time. */
int budget_check_event(const struct budget *budget, const struct event_info *info,
		       struct error *error);

/* The largest raw value of that event, or with NULL of wall time, that is within the budget. */
uint64_t budget_raw_limit(const struct budget *budget, const struct event_info *info);

/* Puts the budget before the error's cause. Returns `code`. */
int budget_refuse(const struct budget *budget, int code, struct error *error);
