#include "output/folding.h"

#include <stdint.h>

#include "output/text_table.h"

#define ALL (SIZE_MAX - 1)

enum {
	FOOTER_LINES = 46 /* perf's layout takes about 18 more */
};

/* clang-format off */
/* The columns are the members of struct folding. */
static const struct folding full =        { ALL, 6, ALL, true, ALL, ALL, ALL, ALL, ALL, ALL, ALL, ALL, true };
static const struct folding counts_only = { ALL, 6, ALL, true, ALL, ALL, ALL, ALL, ALL,   3,   3,  20, true };
/* The first that fits is used, or else the last. The causes of counts give way to time. */
static const struct folding steps[] = {
	/* windows           waits and next   names    causes       --by  side tables */
	{ 30, 6, 6, true,    8, ALL,          12, 12,  ALL, 3, 3,   20,   true },
	{ 20, 6, 6, true,    6,   9,           8,  8,    6, 2, 0,   20,   true },
	{ 20, 6, 4, true,    5,   4,           8,  6,    4, 1, 0,   15,   true },
	{ 12, 3, 3, true,    4,   3,           8,  4,    3, 1, 0,   15,   false },
	{ 12, 3, 3, true,    4,   3,           8,  4,    3, 0, 0,   12,   false },
	{ 10, 2, 3, true,    4,   3,           8,  4,    0, 0, 0,   12,   false },
	{  8, 1, 3, true,    3,   2,           6,  3,    0, 0, 0,   10,   false },
	{  6, 1, 3, true,    3,   0,           4,  0,    0, 0, 0,   10,   false },
	{  6, 1, 3, false,   2,   0,           3,  0,    0, 0, 0,   10,   false },
	{  5, 1, 2, false,   2,   0,           2,  0,    0, 0, 0,    8,   false },
	{  5, 1, 1, false,   2,   0,           2,  0,    0, 0, 0,    8,   false },
};
/* clang-format on */

const struct folding *folding_of_counts(bool is_full)
{
	return is_full ? &full : &counts_only;
}

size_t folding_shown(struct text_table *table, size_t count, size_t limit)
{
	if (count <= limit + 1)
		return count;
	table->folded = true;
	return limit;
}

static size_t lines_since(const buffer *text, size_t start)
{
	size_t lines = 0;

	for (size_t at = start; at < text->len; at++)
		lines += text->at[at] == '\n';
	return lines;
}

void folding_write(struct text_table *table, size_t start, folding_writer *write)
{
	const size_t first = table->to->len;

	if (table->layout->full ||
	    (!table->model->time.asked && !table->model->windows.slowest_limit)) {
		table->folding = folding_of_counts(table->layout->full);
		write(table, start);
		return;
	}
	for (size_t step = 0; step < ARRAY_LEN(steps); step++) {
		table->to->len = first;
		table->folding = &steps[step];
		table->folded = false;
		write(table, start);
		if (table->folded)
			buffer_put(table->to,
				   "#\n# Smaller rows are folded; --full prints them all. "
				   "Stacks are in --export-json.\n");
		if (lines_since(table->to, first) <= FOOTER_LINES)
			break;
	}
}
