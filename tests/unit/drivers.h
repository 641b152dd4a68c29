/* Answers trials by the rules of the kernel's drivers, for the PMUs of tests/fixtures/machines. */
#pragma once

#include "kernel/perf/trial.h"

enum driver_kind {
	DRIVER_INTEL,
	DRIVER_AMD,
	DRIVER_ARM,
	DRIVER_SHARED, /* uncore, RAPL and cstate */
	DRIVER_MSR,
};

struct driver {
	uint32_t type; /* 0 ends a list */
	enum driver_kind kind;
	unsigned counters; /* general ones */
	uint64_t cpus;     /* a bit for each that it serves; 0 for all */
	uint64_t lacks;    /* the config of a cache event that it does not have, or 0 */
};

struct drivers {
	const struct driver *each;
	bool linux_6_1;
	bool watchdog; /* a pinned event takes a general counter */
	bool unprivileged;
};

/* Its context is a struct drivers. */
struct trial_answer drivers_answer(void *context, const struct trial *trial);
