/* Runs experiments on this kernel, and judges them. */
#pragma once

#include "base/clock.h"
#include "prove/experiment.h"
#include "prove/figure_counters.h"

/* For all experiments together. */
#define PROVE_BUDGET_NS (9 * NS_PER_S)

/* What can be said before it has run. */
struct proof prove_announce(const struct experiment *experiment);
/* What cannot finish before the deadline, which is by clock_now(), is skipped. */
struct proof prove_run(struct figure_counters *counters, const struct experiment *experiment,
		       uint64_t deadline_ns);

/* These take a row of experiment_for_stack(). */
bool prove_stack_concerns(const struct experiment *experiment, const char *event);
struct stack_sample prove_announce_stack(const struct experiment *experiment);
struct stack_sample prove_stack(struct figure_counters *counters,
				const struct experiment *experiment);
