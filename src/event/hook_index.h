/* Which functions of the running kernel hold each event's hooks. src/kernel fills this in. */
#pragma once

#include <stdbool.h>

#include "base/alloc.h"
#include "base/error.h"
#include "base/file.h"

enum hook_role {
	HOOK_FIRES,
	HOOK_TESTS,   /* the function only asks whether the event is on */
	HOOK_AT_BOOT, /* in code that the kernel freed once it had started */
};

struct hook {
	char *function;
	char *module; /* NULL in the kernel's image */
	enum hook_role role;
};

struct hooked_event {
	char *name;             /* a software event, or a tracepoint without its system */
	VEC(struct hook) hooks; /* by role and function, each once */
	/* Of a software event: */
	bool disturbed;       /* other users of perf kept its hooks from being told */
	bool uses_tracepoint; /* opening it switched on a tracepoint */
};

/* A zeroed one is empty. */
struct hook_index {
	VEC(struct hooked_event) events;
	name_list dynamic; /* tracepoints that a user defined, which may reuse a name */
	bool tells_tests;  /* otherwise HOOK_FIRES stands for HOOK_TESTS too */
	struct error why;  /* the kernel could not be read; an empty cause if it was */
};

/* Call it once all has been added, and before any lookup. */
void hook_index_sort(struct hook_index *index);

/* NULL if `index` is, or if it does not know the event of that canonical name. */
const struct hooked_event *hook_index_find(const struct hook_index *index, const char *event);

/* The one tracepoint that serves all of syscalls:sys_enter_* or sys_exit_*, or else NULL. */
const char *hook_index_shared_tracepoint(const char *event);

void hook_index_free(struct hook_index *index);
