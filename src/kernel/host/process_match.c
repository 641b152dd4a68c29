#include "kernel/host/process_match.h"

#include <limits.h>
#include <string.h>

#include "base/file.h"
#include "kernel/host/procfs.h"

/* /proc gives kernel threads longer names than the kernel keeps for a task. */
bool process_match_has_command(const struct task_match *match, const char *name)
{
	return !match->command[0] || !strncmp(name, match->command, sizeof(match->command) - 1);
}

bool process_match_has_cgroup(const struct task_match *match, const char *path)
{
	const size_t length = strlen(match->cgroup);

	return !length || (!strncmp(path, match->cgroup, length) &&
			   (path[length - 1] == '/' || path[length] == '/' || !path[length]));
}

static bool has_command(pid_t id, const struct task_match *match)
{
	const pid_t pid = procfs_process_of(id);
	struct proc_stat stat;

	return pid > 0 && !procfs_stat(pid, pid, &stat) &&
	       process_match_has_command(match, stat.comm);
}

/* The line of the unified hierarchy is "0::PATH". */
static bool has_cgroup(pid_t id, const struct task_match *match)
{
	char lines[2 * PATH_MAX] = "\n", *path;

	if (file_read(lines + 1, sizeof(lines) - 1, "/proc/%d/cgroup", id) ||
	    !(path = strstr(lines, "\n0::")))
		return false;
	path += strlen("\n0::");
	path[strcspn(path, "\n")] = '\0';
	return process_match_has_cgroup(match, path);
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
