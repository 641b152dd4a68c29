/* The file of --prometheus: when it is rewritten, and what is said if that fails. */
#pragma once

#include "cli/prometheus/atomic_file.h"
#include "cli/settings.h"
#include "output/prometheus/prometheus.h"

/* A zeroed one is closed, and is then left alone by all of these. */
struct prometheus_file {
	struct atomic_file file;
	struct prometheus *metrics;
	struct prometheus_run run;
	char *name;
	bool begun, failing;
	uint64_t interval_end_ns; /* of the latest rewrite, into the run */
};

/* Call it once the other outputs exist. Close it even if this fails. */
int prometheus_file_open(struct prometheus_file *file, const struct settings *settings,
			 struct error *error);

/*
 * With -I, rewrites it if the run has just begun or an interval has ended. A failure ends nothing,
 * and the next interval tries again. Returns true with news for the user, when rewrites begin to
 * fail or work again.
 */
bool prometheus_file_update(struct prometheus_file *file, const struct model *model,
			    struct error *news);

/* Rewrites it a last time if the run has ended, and fails only if that does. */
int prometheus_file_close(struct prometheus_file *file, const struct model *model,
			  struct error *error);
