/* The figure that is derived from an event and shown beside it, such as instructions per cycle. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "model/model.h"

struct metric {
	double value;
	const char *unit; /* as perf spells it: "insn per cycle" */
	const char *tag;  /* for narrow columns: "IPC". NULL when the metric is only a rate */
	int decimals;
	bool percent;
	const char *topdown; /* its category, if it is a share of the pipeline's slots; or NULL */
};

/* The values that a metric may draw on: those of one CPU or thread, say, over one span. */
struct metric_basis {
	const struct model *model;
	const struct value *values; /* by event id */
	uint64_t wall_ns;
	bool splits_cores; /* they are of one CPU or one task, among several such */
};

/* False if the event has no metric, or a value that it needs is missing. */
bool metric_compute(const struct metric_basis *basis, size_t event, struct metric *metric);
