/* A table of the footer: a label and right-aligned figures on each line, after a '#'. */
#pragma once

#include "base/buffer.h"
#include "base/number.h"
#include "output/folding.h"
#include "output/stat.h"

enum {
	LINE_WIDTH = 80
};

#define INDENT "#   "

struct label {
	char text[EVENT_NAME_SIZE]; /* untrusted */
};

struct line {
	struct label label;
	VEC(struct number) cells;
	char remark[LINE_WIDTH];
};

/* Set the first three fields and zero the rest. text_table_write() frees what was added. */
struct text_table {
	buffer *to;
	const struct stat_layout *layout;
	const struct model *model;
	VEC(struct label) headings;
	VEC(struct line) lines;
	const struct folding *folding; /* set by folding_write() */
	bool folded;                   /* something was left out that --full would show */
};

/* Here, a NULL `info` stands for wall time. */
struct label text_table_label(const struct text_table *table, const struct event_info *info);
struct number text_table_figure(const struct text_table *table, const struct event_info *info,
				uint64_t value);
/* `step` is as in struct percentile. */
struct number text_table_rounded(const struct text_table *table, const struct event_info *info,
				 uint64_t value, uint64_t step);
/* "-" if the histogram has no buckets. */
struct number text_table_percentile(const struct text_table *table, const struct event_info *info,
				    const struct histogram *histogram, unsigned percent);
/* A time that may well be none, which is then a plain 0. `step` may be 0. */
struct number text_table_time(uint64_t ns, uint64_t step);
struct number text_table_status(enum status status);
struct number text_table_count(const struct text_table *table, uint64_t count);
/* " in 5 runs", to follow a figure that is summed over several; otherwise empty. */
struct number text_table_runs(const struct text_table *table);

/* The reasons above the tables already speak for an event that could not be opened. */
bool text_table_shows(const struct model_event *event);

void text_table_add_heading(struct text_table *table, const char *text);
struct line *text_table_add_line(struct text_table *table, const char *label);
/* Adds to the last line. */
void text_table_add_cell(struct text_table *table, struct number figure);

/* Labels give way to figures, which are never cut; a `wide` table may pass LINE_WIDTH instead. */
void text_table_write(struct text_table *table, bool wide);

/* Untrusted text, cut between characters with a mark. Returns how many bytes it wrote. */
size_t text_table_put_within(buffer *to, const char *text, size_t room);

/*
 * A line of untrusted text, with two figures at the right margin that may be empty. If the text
 * is long, they go on the next line.
 */
void text_table_pair(const struct text_table *table, size_t indent, const char *text,
		     const char *left, const char *right);
/* The same for the first line of a paragraph. */
void text_table_title(const struct text_table *table, const char *text, const char *left,
		      const char *right);

/* Untrusted text, indented and wrapped. */
void text_table_prose(const struct text_table *table, const char *text);

/* A paragraph for each kind of loss, which starts with `lead`. */
void text_table_losses(const struct text_table *table, const char *lead);

/* Sets a paragraph apart from what the footer, which began at `start`, already holds. */
void text_table_separate(const struct text_table *table, size_t start);
