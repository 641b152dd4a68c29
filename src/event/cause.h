/* Why a switch, a fault or a migration happened, and how a kernel stack tells. Pure. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum subject {
	SUBJECT_SWITCHES,
	SUBJECT_FAULTS,
	SUBJECT_MIGRATIONS,
	SUBJECT_PLACES, /* never counted: such a site only says where a waker was, or a hit of --by
			 */
	SUBJECTS,
};

enum cause {
#define CAUSE(id, ...) id,
#define CAUSE_BY_STACK(id, ...) id,
#include "event/cause_list.h"
	CAUSES,
};

/* One word, as in the export: "sleep". */
const char *cause_name(enum cause cause);
/* A few plain words. */
const char *cause_meaning(enum cause cause);

struct moved_task {
	bool in_exec;      /* where the kernel balances the load by the stopper thread */
	bool allowed_here; /* it may run on the CPU of whoever moved it */
};

/* `frames` are the names of kernel functions, innermost first. */
enum cause cause_of_wait(const char *const *frames, size_t count);
enum cause cause_of_migration(const char *const *frames, size_t count, struct moved_task task);
