/* The table of experiments. Adding a row is the whole change. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "explain/evidence.h"
#include "prove/figure.h"
#include "prove/workload.h"

#define UNBOUNDED UINT64_MAX

/* The figure lies from `low` to `high`. With a `base` those are percentages of it, +- `slack`. */
struct prediction {
	enum figure figure;
	uint64_t low, high;
	enum figure base;
	uint64_t slack;
	const char *words; /* with a base */
};

enum need {
	NEEDS_KERNEL_MODE = 1,
	NEEDS_TWO_CPUS = 2,
	NEEDS_PRIORITY = 4, /* a real-time one */
};

struct experiment {
	const char *name, *title, *action, *lesson;
	workload_setup *set_up; /* or NULL */
	workload_step *step;
	const char *set_up_name, *step_name; /* in their source */
	unsigned times, needs;
	/* It is skipped if the first cannot be measured. */
	struct prediction predictions[PROOF_CLAIMS];
};

/* NULL past the last. */
const struct experiment *experiment_at(size_t index);
/* A short run that hits a tracepoint, which is its one figure. Only `action` has words. */
const struct experiment *experiment_for_stack(size_t index);

/* Whether it measures the event of that canonical name. All concern NULL. */
bool experiment_concerns(const struct experiment *experiment, const char *event);

/* `values` is indexed by figure. */
bool prediction_holds(const struct prediction *prediction, const uint64_t *values);
/* Empty for a figure that is only there for comparison. */
void prediction_describe(const struct prediction *prediction, char *text, size_t size);
