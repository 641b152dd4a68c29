/* How to count each figure of the experiments on this machine, or why that cannot be done. */
#pragma once

#include <linux/perf_event.h>

#include "explain/evidence.h"
#include "kernel/resolve/resolve.h"
#include "prove/figure.h"

struct figure_counter {
	struct perf_event_attr attr;
	bool tried;
	char obstacle[EVIDENCE_REASON_SIZE]; /* why it cannot be used */
};

struct figure_counters {
	struct figure_counter by_figure[FIGURES];
	/* A counter of each event, so that no experiment makes the slow last close. */
	VEC(int) held;
};

/* Looks the events up and opens nothing. Afterwards the result may pass to another thread. */
struct figure_counters *figure_counters_new(struct machine *machine);
void figure_counters_free(struct figure_counters *counters);

/* Tries it at the first call. */
const struct figure_counter *figure_counters_get(struct figure_counters *counters,
						 enum figure figure);

/* Puts into words why a counter did not open. `cpu_wide` tells what was asked for. */
void figure_counters_explain(char reason[EVIDENCE_REASON_SIZE], int code, bool cpu_wide);
