/* A model as it looks when only some of its processes, or one of its windows, are of interest. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/intern.h"
#include "event/task.h"
#include "stream/record.h"

struct model;

/* A zeroed one is the whole run. */
struct focus {
	struct task_match tasks;
	size_t window; /* plus one: the position of its row */
};

static inline bool focus_is_set(const struct focus *focus)
{
	return focus->window || task_match_is_set(&focus->tasks);
}

/* Whether the model's focus, if it has one, takes in that process. */
bool focus_admits(const struct model *model, int32_t pid, uint64_t birth_ns, const char *command);

/*
 * Makes a model whose events have only the counts and the history of the window, or else of the
 * processes. It borrows all the rest from `whole`, and must be freed with focus_release().
 */
void focus_narrow(struct model *narrowed, const struct model *whole, const struct focus *focus);
void focus_release(struct model *narrowed);

/* How the counts of a narrowed model fall short of those of its focus. */
enum focus_shortfall {
	FOCUS_EXACT,
	FOCUS_FROM_PROC,       /* they ignore the gate */
	FOCUS_GROUP_FROM_PROC, /* and miss brief processes */
	FOCUS_FOLDED,          /* the totals miss the processes that have joined the remainder */
};

enum focus_shortfall focus_shortfall(const struct model *model);

/* Time and samples are kept by thread name. Returns the names in focus; the caller frees them. */
struct intern focus_thread_names(const struct model *model);
/* `names` is from the above. Without processes in focus, this admits any name. */
bool focus_admits_name(const struct model *model, const struct intern *names, const char *name);
