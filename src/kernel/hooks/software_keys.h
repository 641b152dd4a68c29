/*
 * Finds the keys that a software event switches on. They have no symbols, but each counts its
 * users, so the event is opened and closed while all keys are watched.
 */
#pragma once

#include "event/builtin.h"
#include "kernel/hooks/patch_tables.h"

struct software_keys {
	VEC(uint64_t) keys; /* the caller frees it */
	bool of_tracepoint; /* one of them is a tracepoint's */
	bool disturbed;     /* other keys kept changing, and none could be told from them */
};

/* Fails if this kernel cannot open the event. */
int software_keys_find(struct software_keys *found, const struct builtin *event,
		       const struct patch_tables *tables, struct engine_reader *reader);
