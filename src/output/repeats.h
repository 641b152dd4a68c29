/* The mean and spread of each value over repeated runs. */
#pragma once

#include "output/aggregate.h"

struct series {
	uint64_t count;
	long double mean;
	long double squares; /* the sum of squared distances from the mean */
};

/* One event in one place. Runs in which it had no value are left out. */
struct repeated {
	struct series numbers;
	uint64_t enabled_ns, running_ns; /* sums */
	enum status status;
};

typedef VEC(struct repeated) repeated_list;

/* A zeroed one is empty. Places are matched by position, since each run has new thread ids. */
struct repeats {
	struct series elapsed_ns;
	VEC(repeated_list) places; /* then by event id */
};

/* The standard error of the mean, and the same as a percentage of the mean. */
double series_error(const struct series *series);
double series_spread(const struct series *series);

void repeats_add(struct repeats *repeats, const struct aggregate *aggregate, uint64_t elapsed_ns);

/* NULL if it never had a value. */
const struct repeated *repeats_find(const struct repeats *repeats, size_t place, size_t event);

/* Replaces the aggregate's values with their means. */
void repeats_average(const struct repeats *repeats, struct aggregate *aggregate);

void repeats_free(struct repeats *repeats);
