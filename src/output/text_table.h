/* A table of the appendix: a label and right-aligned figures on each line, after a '#'. */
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

/* Set the first three fields and zero the rest. ledger_write() frees what was added. */
struct ledger {
	sheet *to;
	const struct stat_layout *layout;
	const struct model *model;
	VEC(struct label) headings;
	VEC(struct line) lines;
};

/* Here, a NULL `info` stands for wall time. */
struct label ledger_label(const struct ledger *ledger, const struct event_info *info);
struct number ledger_figure(const struct ledger *ledger, const struct event_info *info,
			    uint64_t value);
struct number ledger_count(const struct ledger *ledger, uint64_t count);

void ledger_add_heading(struct ledger *ledger, const char *text);
struct line *ledger_add_line(struct ledger *ledger, const char *label);
/* Adds to the last line. */
void ledger_add_cell(struct ledger *ledger, struct number figure);

/* Labels give way to figures, which are never cut; a `wide` table may pass LINE_WIDTH instead. */
void ledger_write(struct ledger *ledger, bool wide);

/* Untrusted text, indented and wrapped. */
void ledger_prose(const struct ledger *ledger, const char *text);

/* Sets a paragraph apart from what the appendix, which began at `start`, already holds. */
void ledger_separate(const struct ledger *ledger, size_t start);
