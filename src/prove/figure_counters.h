/* What this machine lets experiments count. */
#pragma once

#include <linux/perf_event.h>

#include "explain/evidence.h"
#include "kernel/resolve/resolve.h"
#include "kernel/symbol/kallsyms.h"
#include "prove/figure.h"

struct instrument {
	struct perf_event_attr attr;
	bool nanoseconds, tried;
	char lack[EVIDENCE_REASON_SIZE]; /* why it cannot be used */
};

struct lab {
	struct instrument instruments[FIGURES];
	/* A counter of each event, so that no experiment makes the slow last close. */
	VEC(int) held;
	struct kallsyms kallsyms;
};

/* Looks the events up and opens nothing. Afterwards the lab may pass to another thread. */
struct lab *lab_new(struct machine *machine);
void lab_free(struct lab *lab);

/* Tries it at the first call. */
const struct instrument *lab_instrument(struct lab *lab, enum figure figure);

/* Puts into words why a counter did not open. `cpu_wide` tells what was asked for. */
void lab_explain(char reason[EVIDENCE_REASON_SIZE], int code, bool cpu_wide);
