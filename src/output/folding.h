/* Fits the footer to a screen or two, by folding the smaller rows of each list into one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* How many rows each list may have. */
struct folding {
	size_t window_rows;   /* in a table of windows of one kind */
	size_t window_blocks; /* up to this many of a kind get a table each */
	size_t opened_rows;   /* of a table of windows: those whose slowest follow it */
	bool row_waits;       /* those have all their waits listed, and not only the slowest's */
	size_t waits;         /* of a window or a name */
	size_t next_slowest;  /* with 0, they share a line */
	size_t names;         /* of threads */
	size_t opened_names;  /* those whose waits are listed */
	size_t causes;        /* of an event; with 0, they share its line */
	size_t sites;         /* of a cause */
	size_t callers;       /* of a site */
	size_t split_rows;    /* of one --by */
	bool side_tables;     /* the whole run's counts, and those of an empty window */
};

struct text_table;

/* `start` is where the footer began. */
typedef void folding_writer(struct text_table *table, size_t start);

/* Has it write with the most detail that fits, and then says how to get what was folded. */
void folding_write(struct text_table *table, size_t start, folding_writer *write);

/* What a run without --why and --slowest has, which need not fit a screen. */
const struct folding *folding_of_counts(bool is_full);

/* How many of `count` rows to show. A row that stands for the rest never stands for only one. */
size_t folding_shown(struct text_table *table, size_t count, size_t limit);
