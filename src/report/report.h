/* Reads a recording once, from start to end, and prints it in one of the formats. */
#pragma once

#include <stdio.h>

#include "model/stack/ranking.h"
#include "recording/reader.h"

/* Which part of the run to report. */
struct selection {
	const char *window; /* or NULL */
	int32_t pid;        /* or 0 */
	uint64_t from_ns, to_ns;
	bool full;         /* the text folds nothing to fit a screen */
	const char *event; /* a name or a glob, of which only the samples count; or NULL */
};

#define SELECT_ALL ((struct selection){ .to_ns = UINT64_MAX })

bool selection_has_range(const struct selection *selection);
bool selection_is_narrow(const struct selection *selection);

struct report;

struct report_format {
	const char *name, *help;
	size_t state_size; /* report->state starts as that many zeros */
	/* After the model has taken the record, whether or not it is in selection. */
	void (*take)(struct report *report, const struct record *record);
	/* Once there has been a reading. */
	int (*finish)(struct report *report, struct error *error);
	void (*free)(void *state); /* may be NULL */
};

/* NULL past the last. The first is the default. */
const struct report_format *report_format_at(size_t index);

/* What the number on a line of folded stacks stands for. */
enum report_weight {
	WEIGHT_SAMPLES,
	WEIGHT_WALL,
	WEIGHT_OFF_CPU,
	WEIGHTS,
};

enum {
	SORT_KEYS_MAX = 3
};

/* How the text shows samples. A zeroed one is the default. */
struct profile_style {
	enum rank_key sort[SORT_KEYS_MAX]; /* the columns, up to the first 0; none means all */
	size_t most_rows;                  /* of a table; 0 for all */
	size_t width;                      /* of the terminal, to which names are shortened; or 0 */
	double least_percent;              /* of a row */
	const char *callers_of;            /* the name of a function, or NULL */
	bool callers, with_callees, counts;
	bool quiet; /* nothing but the rows */
};

struct script_style;

struct report_request {
	const char *name; /* of the file */
	const struct report_format *format;
	struct selection selection;
	FILE *out;
	enum report_weight weight;
	FILE *warnings; /* for what the format has no place for; may be NULL */
	struct profile_style style;
	const struct script_style *script; /* for report_script alone */
};

/* Refuses a weight of time with a format or a selection that it does not go with. */
int report_check(const struct report_request *request, struct error *error);

/*
 * The request must have passed report_check().
 * Fills in the model, which the caller frees, and which has had no reading if there was nothing to
 * report. A damaged file is reported up to the damage, and then fails.
 */
int report_run(const struct report_request *request, struct reader *reader, struct model *model,
	       struct error *error);
