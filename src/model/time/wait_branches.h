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
	size_t shared; /* how many of their innermost callers its rows have in common */
};

typedef VEC(struct wait_branch) branch_list;

/* Only a line that has much of the time is worth the room for its branches. */
bool wait_branches_are_worth_room(const struct time_split *split, const struct wait *line);

/*
 * Largest first and then the rest, adding up to the line. Empty unless at least two callers have a
 * share worth telling. The caller frees it.
 */
branch_list wait_branches_of(const struct model *model, const struct time_split *split,
			     const struct wait *line);

/*
 * The same for a line of `part`, such as one instance, but with the branches that the line has in
 * `whole`. So there may be just one, which tells it from the other parts.
 */
branch_list wait_branches_of_part(const struct model *model, const struct time_split *whole,
				  const struct time_split *part, const struct wait *line);

/* The named branch that has more than half of its line, or NULL. */
const struct wait_branch *wait_branches_main(const branch_list *branches, const struct wait *line);

/* Whether a row of the branch's line belongs to it. The rest takes any row. */
bool wait_branches_has(const struct model *model, const struct wait_branch *branch,
		       const struct wait *row);

/* "from WaitLatch < ProcSleep". Untrusted. */
struct site_text wait_branches_text(const struct model *model, const struct wait_branch *branch);
