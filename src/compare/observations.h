/*
 * What each run of two sides measured, matched by name. A quantity is something that has one number
 * in a run, such as the page faults in one window. A zeroed table is empty.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"
#include "base/intern.h"

enum run_side {
	SIDE_OLD,
	SIDE_NEW,
	RUN_SIDES,
};

enum quantity_kind {
	QUANTITY_EVENT,
	QUANTITY_WINDOW,
	QUANTITY_SYSCALL,
	QUANTITY_CAUSE,
	QUANTITY_TIME,
	QUANTITY_SPLIT,
	/* The rest are not compared themselves. */
	QUANTITY_SITE,   /* the part of its `parent` that fell on one line of a function */
	QUANTITY_LIST,   /* a run that has it has all the quantities of that list which are not 0 */
	QUANTITY_REMARK, /* a warning about a run */
};

/* Quantities are numbered from 1, so that 0 can stand for none. NULL is the empty text. */
struct quantity_info {
	/* These identify it. */
	enum quantity_kind kind;
	uint32_t parent;
	const char *window_kind, *window, *name, *source;

	const char *measure; /* quantities of one measure are parts of one whole */
	const char *cause;
	const char *unit; /* "ns" for a time */
	double scale;     /* to that unit, or 0 */
	uint32_t list;
	uint32_t instances; /* the count of its window */
	bool percentile;
};

struct observation {
	long double value;
	double slack; /* how far off a percentile may be */
	bool known;
	bool estimate;
	/* If known: what the number covers, which must be alike. Otherwise: why there is none. */
	const char *text;
};

struct stored_observation {
	struct observation observation;
	uint32_t run;
};

struct quantity {
	struct quantity_info info; /* no text is NULL */
	VEC(struct stored_observation) seen[RUN_SIDES];
};

struct observations {
	/* All runs had the same options, so a window that one lacks never opened there. */
	bool alike;
	bool narrowed;            /* some run counted only inside windows */
	uint32_t runs[RUN_SIDES]; /* that have ended */
	VEC(struct quantity) quantities;
	struct intern keys, texts;
	VEC(char *) copies; /* of the texts, where they do not move */
};

/* Finds the quantity, or adds it with copies of the texts. */
uint32_t observations_quantity(struct observations *table, struct quantity_info info);
const struct quantity *observations_at(const struct observations *table, uint32_t quantity);

/* For the side's current run. A second number for one quantity is added to the first. */
void observations_add(struct observations *table, enum run_side side, uint32_t quantity,
		      struct observation observation);
/* Remarks with the same key are told once, in the words of the first. */
void observations_remark(struct observations *table, enum run_side side, const char *key,
			 const char *text);
void observations_end_run(struct observations *table, enum run_side side);

/* With the zeroes that a run leaves out. The text is NULL if the run did not measure it at all. */
struct observation observations_get(const struct observations *table, uint32_t quantity,
				    enum run_side side, uint32_t run);
/* How many of the side's first `runs` runs had it. */
uint32_t observations_count(const struct quantity *quantity, enum run_side side, uint32_t runs);

void observations_free(struct observations *table);
