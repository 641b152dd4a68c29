/* The lines that follow an interval's rows in the text layout: a window's lengths in that interval.
 */
#pragma once

#include "output/text_table.h"

struct interval_mark {
	struct histogram wall_ns;
	uint64_t errors;
};

/* Each row's figures as of the last interval, by position. A zeroed one is empty. */
struct interval_windows {
	VEC(struct interval_mark) before;
};

/* Call once for each interval. `stamp` is its time. */
void interval_windows_write(struct interval_windows *windows, const struct text_table *table,
			    const char *stamp);
/* Also readies it for another run's model. */
void interval_windows_free(struct interval_windows *windows);
