/* A model as it looks when only some of its processes, or one of its windows, are of interest. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "event/task.h"
#include "stream/record.h"

struct model;

/* A zeroed one is the whole run. */
struct focus {
	struct task_match tasks;
	size_t window; /* plus one: the position of its row */
};

/* Whether the model's focus, if it has one, takes in that process. */
bool focus_admits(const struct model *model, int32_t pid, uint64_t birth_ns, const char *command);
