#include "capture/sample/sample_match.h"

#include <errno.h>
#include <limits.h>

int sample_match_open(struct sample_match *match, const struct task_match *wanted,
		      struct error *error)
{
	*match = (struct sample_match){ .wanted = *wanted };
	if (!wanted->cgroup[0])
		return 0;
	if (!cgroup_perf_is_unified())
		return error_set(error, ENOTSUP,
				 "perf's samples do not tell the unified hierarchy's cgroups here");
	cgroup_names_load(&match->cgroups);
	return 0;
}

void sample_match_close(struct sample_match *match)
{
	cgroup_names_free(&match->cgroups);
	*match = (struct sample_match){ 0 };
}

static bool is_in_cgroup(struct sample_match *match, const struct ring_set_sample *sample)
{
	const uint64_t id = ((const uint64_t *)sample)[sample->header.size / sizeof(id) - 1];
	char path[PATH_MAX];

	if (id != match->last_cgroup) {
		cgroup_names_print(&match->cgroups, id, path, sizeof(path));
		match->last_cgroup = id;
		match->last_is_wanted = task_match_has_cgroup(&match->wanted, path);
	}
	return match->last_is_wanted;
}

bool sample_match_admits(struct sample_match *match, struct thread_names *names,
			 const struct ring_set_sample *sample)
{
	const struct task_match *wanted = &match->wanted;

	if (wanted->command[0] &&
	    !task_match_has_command(wanted, thread_names_find(names, sample->pid, sample->time_ns)))
		return false;
	/* The idle task is in the root cgroup, and is no process. */
	return !wanted->cgroup[0] || (sample->pid && is_in_cgroup(match, sample));
}
