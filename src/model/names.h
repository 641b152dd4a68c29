/*
 * The kinds of window and the causes that a stream has declared. One that this release knows gets
 * its own enum value, whatever its number in the stream, and any other gets a value after those.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/alloc.h"
#include "event/cause.h"
#include "stream/record.h"

/* A zeroed one takes numbers as this release's own. */
struct names {
	struct declared_names {
		VEC(uint16_t) values; /* by the stream's number */
		VEC(struct name_info) added;
	} lists[NAME_LISTS];
};

/* How many this release knows, and the name and meaning of each. */
uint32_t names_built_in(enum name_list_kind list);
struct name_info names_describe(enum name_list_kind list, uint32_t value);

/* Turn a record's number into a value. False if it stands for nothing. */
bool names_find_window_kind(const struct names *names, uint64_t number, enum window_kind *kind);
bool names_find_cause(const struct names *names, uint64_t number, enum cause *cause);

/* Every value is below this. */
uint32_t names_count(const struct names *names, enum name_list_kind list);

/* These are safe to print. */
const char *names_window_kind(const struct names *names, enum window_kind kind);
const char *names_cause(const struct names *names, enum cause cause);
const char *names_cause_meaning(const struct names *names, enum cause cause);

/* Gives a table that was copied by assignment its own memory. */
void names_unshare(struct names *names);
void names_free(struct names *names);
