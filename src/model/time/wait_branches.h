/*
 * Splits a line of blocked time by its callers. A server often has one function in which it waits
 * for everything, and only they tell a lock from an idle client.
 */
#pragma once

#include "model/time/time_split.h"

enum {
	BRANCH_FORKS_MAX = 3
};

struct wait_branch {
	struct wait line;
	/* The callers at which it parts from the others, innermost first. The rest has none. */
	uint32_t forks[BRANCH_FORKS_MAX];
	size_t fork_count;
};

typedef VEC(struct wait_branch) branch_list;

/*
 * Largest first and then the rest, adding up to the line. Empty unless at least two callers have a
 * share worth telling. The caller frees it.
 */
branch_list wait_branches_of(const struct model *model, const struct time_split *split,
			     const struct wait *line);

/* "from WaitLatch < ProcSleep". Untrusted. */
struct site_text wait_branches_text(const struct model *model, const struct wait_branch *branch);
