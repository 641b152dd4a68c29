/* Which processes have the command and the cgroup of a match, as /proc tells it now. */
#pragma once

#include "base/ids.h"
#include "event/task.h"

/* Removes the others from a set of processes or threads. It does not look at the match's pid. */
void process_match_keep(id_set *ids, const struct task_match *match);
