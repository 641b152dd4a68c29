/*
 * An accumulator with real events on the calling thread. The events user_time and system_time are
 * those of a command that has ended, so they count exactly what the test says, with no privilege.
 */
#pragma once

#include "capture/count/accumulator.h"

struct counting {
	struct stream stream;
	struct launch launch;
	struct accumulator accumulator;
};

/* Starts a run that counts a list of events, from now on if `on`. */
struct counting *counting_new(const char *events, enum count_mode mode, bool on);
void counting_free(struct counting *counting);

/* Adds a second list, as the live view does. */
void counting_add(struct counting *counting, const char *events, bool on);

/* Advances user_time and system_time by so many microseconds. */
void counting_spend(struct counting *counting, long user_us, long system_us);

/* The total of that event, as of the latest reading. */
uint64_t counting_total(const struct counting *counting, size_t id);

typedef VEC(const struct record *) record_list;

/* Ends the stream, and returns its records of that type. Call it once, and free the list. */
record_list counting_records(struct counting *counting, enum record_type type);
