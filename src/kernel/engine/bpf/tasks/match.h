/* Whether a task has the command and the cgroup that the run is narrowed to. */
#pragma once

#include "kernel/engine/bpf/maps.h"

struct kernfs_node {
	__u64 id;
} RELOCATED;

struct cgroup_subsys_state {
	struct cgroup *cgroup;
	struct cgroup_subsys_state *parent;
} RELOCATED;

struct cgroup {
	struct cgroup_subsys_state self;
	struct kernfs_node *kn;
} RELOCATED;

struct css_set {
	struct cgroup *dfl_cgrp;
} RELOCATED;

struct task_struct___grouped {
	struct css_set *cgroups;
} RELOCATED;

static __always_inline bool has_match(void)
{
	return config.match_command[0] || config.match_cgroup;
}

/* Whether the cgroup at that address is the run's, or lies below it. */
GLOBAL(is_in_cgroup, __u64 address)
{
	const struct cgroup *cgroup = (const void *)address;

	for (__u32 level = 0; level < ENGINE_CGROUP_DEPTH && cgroup; level++) {
		if (BPF_CORE_READ(cgroup, kn, id) == config.match_cgroup)
			return true;
		/* A cgroup starts with its own state. */
		cgroup = (const void *)BPF_CORE_READ(cgroup, self.parent);
	}
	return false;
}

/* The name is 16 bytes long and aligned. Not every kernel clears what follows its end. */
static __always_inline bool is_command(const char *name)
{
	const __u64 *words = (const __u64 *)name;

	return !loaded(((words[0] & config.match_masks[0]) ^ config.match_command[0]) |
		       ((words[1] & config.match_masks[1]) ^ config.match_command[1]));
}

/* `name` is that of its process. */
static __always_inline bool matches_as(const struct task_struct *task, const char *name)
{
	const struct task_struct___grouped *grouped = (const void *)task;

	return is_command(name) && !is_idle(task) &&
	       (!config.match_cgroup ||
		is_in_cgroup((__u64)BPF_CORE_READ(grouped, cgroups, dfl_cgrp)));
}

static __always_inline bool matches(const struct task_struct *task)
{
	__u64 name[2];

	if (!has_match())
		return true;
	copy_name((char *)name, task->group_leader->comm);
	return matches_as(task, (const char *)name);
}
