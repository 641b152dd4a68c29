#include "kernel/host/process_match.h"

#include <limits.h>

#include "kernel/host/procfs.h"

static bool has_command(pid_t id, const struct task_match *match)
{
	const pid_t pid = procfs_process_of(id);
	struct proc_stat stat;

	return pid > 0 && !procfs_stat(pid, pid, &stat) && task_match_has_command(match, stat.comm);
}

static bool has_cgroup(pid_t id, const struct task_match *match)
{
	char path[PATH_MAX];

	procfs_cgroup(id, path, sizeof(path));
	return task_match_has_cgroup(match, path);
}

void process_match_keep(id_set *ids, const struct task_match *match)
{
	size_t kept = 0;

	VEC_EACH(id, *ids)
		if ((!match->command[0] || has_command(*id, match)) &&
		    (!match->cgroup[0] || has_cgroup(*id, match)))
			ids->at[kept++] = *id;
	ids->len = kept;
}
