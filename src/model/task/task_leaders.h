/* Who had most of an event. */
#pragma once

#include "model/task/task_groups.h"

struct task_leader {
	struct task_label label;
	double share; /* of the event, or for a clock of the time that was not idle; at most 1 */
	const struct task_group *group; /* NULL for what belongs to no task in sight */
};

/*
 * The groups at the top that had most of the event, largest first. What belongs to no task in sight
 * is among them only if it is the largest. Returns how many, up to `most`. One set of groups serves
 * every event.
 */
size_t task_groups_leaders(const struct task_groups *groups, const struct model_event *event,
			   struct task_leader *leaders, size_t most);
