/*
 * A model as text for node_exporter's textfile collector, again and again during one run. From one
 * text to the next, no counter falls, and a name that has series of its own keeps them.
 */
#pragma once

#include "base/buffer.h"
#include "model/model.h"
#include "output/stat.h"

/* What the model does not know. */
struct prometheus_run {
	const char *name; /* tells its series from those of other files; untrusted */
	const char *version;
	uint64_t interval_ns; /* 0 if there is only one text, at the end */
	uint64_t reading_ns;  /* the time of day of the model's latest reading, since the epoch */
	uint64_t write_failures;
};

struct prometheus;

/* `rows` gives the counts of events a label for their place, and must not be by task. */
struct prometheus *prometheus_new(enum stat_rows rows);
void prometheus_write(struct prometheus *prometheus, buffer *to, const struct model *model,
		      const struct prometheus_run *run);
/* Accepts NULL. */
void prometheus_free(struct prometheus *prometheus);
