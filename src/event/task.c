#include "event/task.h"

#include <string.h>

bool task_births_agree(uint64_t a, uint64_t b)
{
	return !a || !b || (a > b ? a - b : b - a) < TASK_BIRTH_STEP_NS;
}

/* /proc gives kernel threads longer names than the kernel keeps for a task. */
bool task_match_has_command(const struct task_match *match, const char *name)
{
	return !match->command[0] || !strncmp(name, match->command, sizeof(match->command) - 1);
}

bool task_match_has_cgroup(const struct task_match *match, const char *path)
{
	const size_t length = strlen(match->cgroup);

	return !length || (!strncmp(path, match->cgroup, length) &&
			   (path[length - 1] == '/' || path[length] == '/' || !path[length]));
}
