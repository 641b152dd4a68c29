/* The series of --by and --sum, with a label for each key. */
#pragma once

#include "output/prometheus/event_series.h"

enum {
	SPLIT_SERIES_ROWS_MAX = 256 /* of one split; later rows share SPLIT_OTHER */
};

/* A zeroed one is empty. */
struct split_series {
	VEC(struct intern) admitted; /* for each split, the rows that have series of their own */
};

void split_series_add(struct split_series *splits, const struct event_series *events,
		      struct exposition *set, const struct model *model);
void split_series_free(struct split_series *splits);
