/*
 * The sum of repeated runs of one command line, as a model that the outputs read like any other.
 * It has the events' totals, windows, causes, time, splits and losses, and no tasks or samples.
 * Its tables have the limits of a single run's, so its size does not depend on the number of runs.
 * A zeroed one is empty.
 */
#pragma once

#include "model/model.h"

struct run_sum {
	struct model model;              /* `model.runs` says how many it holds */
	struct intern frames, site_keys; /* number its frames and its sites */
};

/* The run must have ended, and have the same events and splits as those before it. */
void run_sum_add(struct run_sum *sum, const struct model *run);
void run_sum_free(struct run_sum *sum);
