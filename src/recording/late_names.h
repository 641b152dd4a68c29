/*
 * The names that a recording gives to frames after their first use. The reader gathers them ahead
 * of time, so that what is printed sample by sample has them too.
 */
#pragma once

#include "base/intern.h"
#include "base/queue.h"
#include "stream/record.h"

/* A zeroed one is empty. */
struct late_names {
	struct intern frames;  /* numbers those that have one */
	struct intern records; /* by the same numbers */
	byte_list found;
};

/* Keeps a RECORD_LATE_NAME, if it is the first for its frame and there is room. */
void late_names_add(struct late_names *names, const struct record *head);

/* That frame's record with another time, valid until the next call, or NULL. */
const struct record *late_names_find(struct late_names *names, uint32_t frame, uint64_t time_ns);

void late_names_free(struct late_names *names);
