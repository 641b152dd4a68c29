/* One line of perf stat's output, in each format. Nothing here allocates or prints a double. */
#pragma once

#include "base/buffer.h"
#include "model/metric.h"
#include "output/aggregate.h"

struct row {
	const char *stamp; /* the interval's time, or "summary"; NULL for none */
	const struct grouping *grouping;
	const struct place *place;
	const struct event_info *info;
	struct value value;
	long double amount; /* value.number, or its mean over the runs */
	struct basis basis;
	double spread;        /* the mean's standard error, as a percentage of it */
	struct metric metric; /* its unit is NULL if there is none */
	size_t unit_width;
	bool has_cgroup, has_spread;
};

void row_write(buffer *to, const struct stat_layout *layout, const struct row *row);

/* Untrusted text that stays one field of CSV, and that no spreadsheet takes for a formula. */
void row_put_csv_text(buffer *to, const char *text, const char *separator);

/* "msec", "ns", what sysfs says, or nothing. */
const char *row_unit(const struct event_info *info);

/* "  ( +-  4.73% )", unless the spread is zero. */
void row_write_spread(buffer *to, double spread);
