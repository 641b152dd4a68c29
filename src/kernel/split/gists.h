/*
 * What the records of the common tracepoints come down to, in a few words. A gist is text with
 * blanks: {field} for a field's value, and {field:wording} for that value in other words.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "stream/split_records.h"

/* The blank for all the arguments of a syscall. */
#define GIST_ARGUMENTS "*"

/* Kernels differ in their fields, so there may be several, best first. Start *position at 0. */
const char *gists_next(const char *tracepoint, size_t *position);

struct gist_value {
	uint64_t number;
	char text[SPLIT_VALUE_SIZE];
};

/* Leaves the text as it is if the wording is empty, or has no words for that value. */
void gists_reword(const char *wording, struct gist_value *value);
