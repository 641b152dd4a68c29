/* The figures that experiments measure, and how each is counted. */
#pragma once

#include <stdbool.h>

#include "base/number.h"

enum figure {
	FIGURE_NONE,
	FIGURE_FAULTS,
	FIGURE_MINOR,
	FIGURE_MAJOR,
	FIGURE_USER_TRAPS,
	FIGURE_KERNEL_TRAPS,
	FIGURE_USAGE_FAULTS,
	FIGURE_BLOCKS,
	FIGURE_SWITCHES,
	FIGURE_USER_SWITCHES,
	FIGURE_CGROUP_SWITCHES,
	FIGURE_TRACED_SWITCHES,
	FIGURE_LEFT_ASLEEP,
	FIGURE_LEFT_RUNNING,
	FIGURE_LEFT_IN_KERNEL,
	FIGURE_VOLUNTARY,
	FIGURE_INVOLUNTARY,
	FIGURE_USAGE_SWITCHES,
	FIGURE_WAKINGS,
	FIGURE_BOUND_WAKINGS,
	FIGURE_MIGRATIONS,
	FIGURE_PARTNER_MIGRATIONS,
	FIGURE_MOVED_SELF,
	FIGURE_MOVED_PARTNER,
	FIGURE_MOVES_MATCHED,
	FIGURE_TASK_CLOCK,
	FIGURE_CPU_CLOCK,
	FIGURE_RUNTIME,
	FIGURE_OWN_RUNTIME,
	FIGURE_PARTNER_RUNTIME,
	FIGURES,
};

/* Where the counter is. */
enum placement {
	PLACEMENT_NONE, /* the figure is not perf's */
	PLACEMENT_SUBJECT,
	PLACEMENT_SUBJECT_ON_CPU,
	PLACEMENT_PARTNER,
	PLACEMENT_CPUS,
};

/* Whose id the tracepoint's `pid` field must hold. */
enum pid_filter {
	PID_ANY,
	PID_SUBJECT,
	PID_PARTNER,
};

struct figure_spec {
	const char *label;
	const char *event; /* canonical; NULL with PLACEMENT_NONE */
	enum placement placement;
	enum pid_filter pid_filter;
	const char *filter;
	const char *expression; /* with PLACEMENT_NONE: how a printed program works it out */
	bool nanoseconds;
	bool user_only;    /* always leaves out the kernel */
	bool user_will_do; /* leaves it out if it must */
};

const struct figure_spec *figure_spec(enum figure figure);
/* A count or a duration, as the figure is. */
struct number figure_amount(enum figure figure, uint64_t value);
