/*
 * Counts in the layouts of perf stat: text, CSV and JSON lines. Write errors are left to ferror().
 */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "model/model.h"

/* Recordings store the values of these two. */
enum stat_format {
	STAT_TEXT,
	STAT_CSV,
	STAT_JSON,
};

enum stat_rows {
	ROWS_TOTAL,
	ROWS_PER_CPU,
	ROWS_PER_THREAD,
	ROWS_PER_CORE,
	ROWS_PER_DIE,
	ROWS_PER_SOCKET,
	ROWS_PER_NODE,
	ROWS_PER_PROCESS,
};

struct stat_layout {
	enum stat_format format;
	enum stat_rows rows;
	const char *separator; /* for CSV */
	bool intervals;        /* -I */
	bool interval_windows; /* the rows of windows are up to date at each interval */
	bool summary;          /* --summary: totals after the intervals */
	bool no_csv_summary;
	bool no_merge;      /* a row for each ROLE_PART event in place of their parent's */
	bool plain_numbers; /* --no-big-num */
	bool interval_clear;
	bool full;        /* --full: the footer folds nothing to fit a screen */
	bool on_terminal; /* set by the printer */
	bool repeats;     /* -r above 1: print means and their spread */
	bool endless;     /* -r 0: each run is printed by itself */
};

struct stat_printer;

/* Borrows `out` and the layout's strings. */
struct stat_printer *stat_printer_new(const struct stat_layout *layout, FILE *out);
/* Prints as the printer did whose stat_describe() that is, on any terminal and in any locale. */
struct stat_printer *stat_printer_like(const struct layout_info *info, bool full, FILE *out);
struct layout_info stat_describe(const struct stat_printer *printer);
const struct stat_layout *stat_layout_of(const struct stat_printer *printer);
void stat_printer_free(struct stat_printer *printer);

/* The "# started on" line that opens a file, in the formats that have it. */
void stat_print_opening(struct stat_printer *printer, int64_t started);

/* Call after each reading that has READING_INTERVAL. */
void stat_print_interval(struct stat_printer *printer, const struct model *model);

/* Call once for each finished run. */
void stat_add_run(struct stat_printer *printer, const struct model *model);

/* With -r, the sum of the runs so far; otherwise NULL. */
const struct model *stat_sum_of_runs(const struct stat_printer *printer);

/* The totals, unless intervals replace them, and in text the windows. `model` is the last run's. */
void stat_print_totals(struct stat_printer *printer, const struct model *model);
