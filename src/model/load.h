/* How busy the whole machine was in the latest refresh, and in those before it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "event/load.h"
#include "model/span.h"

struct load {
	struct load_sample last;
	uint64_t last_ns, first_busy_ns;
	bool known;      /* the rest holds */
	double busy;     /* the share of all CPU time, from 0 to 1 */
	double waiting;  /* tasks that could run, and had no CPU */
	bool is_average; /* otherwise `waiting` is from the moment of the last sample */

	/* For each refresh, oldest first, like the history of an event: */
	double history[HISTORY_LENGTH]; /* busy nanoseconds per second; negative for no value */
	uint64_t ends_ns[HISTORY_LENGTH];
	size_t history_length;
};

void load_take(struct load *load, const struct load_sample *sample, uint64_t time_ns);
void load_end_refresh(struct load *load, uint64_t time_ns);

/* Busy nanoseconds per second, or negative if that is not known. */
double load_busy_rate(const struct load *load);
/* The busy time since an earlier state, or since the start if that one is empty. */
uint64_t load_busy_since(const struct load *load, const struct load *earlier);
