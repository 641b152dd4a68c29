/* One run of an experiment, in a child that counts itself. */
#pragma once

#include "prove/experiment.h"
#include "prove/figure_counters.h"

#define MEASUREMENT_TOO_SLOW "it ran out of time: the machine is too busy or too slow"

struct measurement {
	enum outcome outcome; /* OUTCOME_HELD only says that it ran to its end */
	char reason[EVIDENCE_REASON_SIZE];
	uint64_t values[FIGURES];
	uint64_t frames[STACK_FRAMES]; /* at the first hit of its first figure, if `sampled` */
	size_t depth;
};

/* Figures that cannot be counted stay 0. The child is killed after `limit_ns`. */
struct measurement measurement_run(struct figure_counters *counters,
				   const struct experiment *experiment, bool sampled,
				   uint64_t limit_ns);
