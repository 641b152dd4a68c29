/* The footer's tables for many windows of one kind, with a line for each. */
#pragma once

#include "output/text_table.h"

/* Returns how many of the first rows have lines of their own. The rest share one. */
size_t window_overview_write(struct text_table *table, const struct window_row *const *rows,
			     size_t count);
