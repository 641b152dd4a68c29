/* A table of the footer: a label and right-aligned figures on each line, after a '#'. */
#pragma once

#include "base/buffer.h"
#include "base/number.h"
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
};

/* Here, a NULL `info` stands for wall time. */
struct label text_table_label(const struct text_table *table, const struct event_info *info);
struct number text_table_figure(const struct text_table *table, const struct event_info *info,
				uint64_t value);
/* `step` is as in struct percentile. */
struct number text_table_rounded(const struct text_table *table, const struct event_info *info,
				 uint64_t value, uint64_t step);
struct number text_table_count(const struct text_table *table, uint64_t count);

void text_table_add_heading(struct text_table *table, const char *text);
struct line *text_table_add_line(struct text_table *table, const char *label);
/* Adds to the last line. */
void text_table_add_cell(struct text_table *table, struct number figure);

/* Labels give way to figures, which are never cut; a `wide` table may pass LINE_WIDTH instead. */
void text_table_write(struct text_table *table, bool wide);

/* Untrusted text, indented and wrapped. */
void text_table_prose(const struct text_table *table, const char *text);

/* A paragraph for each kind of loss, which starts with `lead`. */
void text_table_losses(const struct text_table *table, const char *lead);

/* Sets a paragraph apart from what the footer, which began at `start`, already holds. */
void text_table_separate(const struct text_table *table, size_t start);
