/* The events that have a name on every machine: software, hardware, cache and tool events. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "event/event.h"

enum tool_event {
	TOOL_DURATION,
	TOOL_USER_TIME,
	TOOL_SYSTEM_TIME,
};

struct builtin {
	char name[40];
	const char *alias; /* or NULL */
	char meaning[96];
	uint64_t config;
	enum event_kind kind;
	bool nanoseconds;
};

/* Fills in the index-th event; false past the last. */
bool builtin_at(size_t index, struct builtin *builtin);

/* Looks up a name, an alias, or any of perf's spellings of a cache event. */
bool builtin_find(const char *name, struct builtin *builtin);

/* Sets the event's canonical name, kind, source, type and config. */
void builtin_describe(const struct builtin *builtin, struct event *event);

/* Whether each hit of this tracepoint adds a number of nanoseconds to its count, not 1. */
bool builtin_tracepoint_counts_time(const char *name);
/* The field that holds that number, or NULL. */
const char *builtin_tracepoint_time_field(const char *name);
