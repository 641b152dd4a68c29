/*
 * What keeps a file from exhausting its reader. A few bytes can add a row to a table that has
 * thousands of columns, so it is the tables that are measured, not the file.
 */
#pragma once

#include <stdint.h>

#include "model/model.h"

enum {
	LIMIT_EVENTS = 8192,
	LIMIT_FIGURES = 1 << 23,
	LIMIT_WORK_FREE = 1 << 26,
	LIMIT_WORK_PER_BYTE = 1024, /* of the file */
};

/* About how large the model's tables are. */
uint64_t limits_figures(const struct model *model);

/* About how many table entries have to be visited for the record. */
uint64_t limits_work(const struct model *model, const struct record *record);

/* Whether the export fits in memory too. Unlike the model, it has a copy of each wait's stacks. */
bool limits_allow_export(const struct model *model);

/* What there is too much of, or NULL. `work` is the sum for the file's first `bytes`. */
const char *limits_exceeded(const struct model *model, uint64_t work, uint64_t bytes);
