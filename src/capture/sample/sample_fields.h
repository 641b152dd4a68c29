/* For the profiler: turns the raw record in a tracepoint's sample into text. A zeroed one is idle.
 */
#pragma once

#include "capture/sample/profile_plan.h"
#include "kernel/resolve/tracepoint_decode.h"

struct sample_fields {
	struct tracefs tracefs;
	struct tracepoint_decoder decoder;
	VEC(bool)
	learnt; /* by event of the plan. Most of a glob's never fire, so it is done late */
};

/* Returns how many bytes of `to` the text takes, with its NUL and zeros up to a multiple of 8. */
size_t sample_fields_print(struct sample_fields *fields, const struct profile_plan *plan,
			   size_t event, struct raw_record raw, char to[SAMPLE_FIELDS_SIZE]);
void sample_fields_free(struct sample_fields *fields);
