/* What events and their fields mean, which the kernel does not say. The data is in meanings/. */
#pragma once

#include <stddef.h>

#include "base/file.h"
#include "event/catalog.h"

struct meaning {
	char text[160]; /* empty if none is known */
};

struct field_meaning {
	const char *text, *unit; /* either is empty if there is none */
};

/* One line on a tracepoint, in lower case and with no full stop. */
struct meaning meaning_of(const char *tracepoint);

struct field_meaning meaning_of_field(const char *tracepoint, const char *field);

/*
 * The index-th paragraph on how to read an event's count, or NULL. Those that depend on its fields
 * are left out if `format` is NULL.
 */
const char *meaning_note(const char *event, const struct tracepoint_format *format, size_t index);

/* The tracepoints that people want most, by system. NULL past the last. */
const char *meaning_common(size_t index);

/*
 * Names that the other half of a pair may have, such as an exit for an entry, likeliest first.
 * Free with name_list_free().
 */
name_list meaning_possible_pairs(const char *tracepoint);
