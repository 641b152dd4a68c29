/*
 * In a run with a match, tasks come and go as their names and cgroups change. One that changes its
 * own does so at that moment. Any other does at its next switch, or at evtop's next reading.
 *
 * A task that does not match has no slot. So that its children can be told to be the target's, the
 * map `wanted` follows every birth and exit there.
 */
#pragma once

#include "kernel/engine/bpf/windows/windows.h"

static __always_inline bool lists_members(void)
{
	return has_match() && config.follow != FOLLOW_ALL && config.inherit;
}

/* For a child of the running task. Returns whether it is to be followed. */
static __always_inline bool admit_newborn(const struct task_struct *born)
{
	if (!state.ready || !is_in_target(bpf_get_current_task_btf()))
		return false;
	if (lists_members() && (config.follow == FOLLOW_THREADS || born == born->group_leader)) {
		const __s32 id = visible_id(born);
		const __u64 birth_ns = born->start_boottime;

		if (bpf_map_update_elem(&wanted, &id, &birth_ns, BPF_ANY))
			count_one(&state.lost_tasks);
	}
	return matches(born);
}

/* For the running task, which is exiting. */
static __always_inline void forget_member(void)
{
	const struct task_struct *current = bpf_get_current_task_btf();

	if (!lists_members() || (config.follow != FOLLOW_THREADS && current->signal->live.counter))
		return;
	const __s32 id = visible_id(named_for(current));

	bpf_map_delete_elem(&wanted, &id);
}

static __always_inline void rematch_current(struct cpu *cpu, bool matching)
{
	const struct task_struct *current = bpf_get_current_task_btf();
	struct engine_task *task = find_task(current);

	if (task && !matching && may_drop(task)) {
		end_unfinished_windows(task, 0);
		task->unmatched = 1;
		stop_following(cpu, task);
		note_current(cpu, current, NULL);
	} else if (!task && matching && is_in_target(current) &&
		   (task = start_following(current, BPF_NOEXIST))) {
		start_counting(task);
		note_current(cpu, current, task);
	}
}

/* `matching` is what holds for the task from now on. */
static __always_inline void rematch(struct cpu *cpu, const struct task_struct *changed,
				    bool matching)
{
	const struct task_struct *current = bpf_get_current_task_btf();

	if (!state.ready)
		return;
	if (changed != current || changed->signal->live.counter > 1) {
		if (find_task(changed) ? !matching : matching)
			__sync_fetch_and_add(&state.rematches, 1);
		if (matching)
			__sync_fetch_and_add(&state.new_matches, 1);
	}
	if (changed == current)
		rematch_current(cpu, matching);
}

/* For the first thread of a process, which still has its old name. */
static __always_inline void rematch_renamed(struct cpu *cpu, const struct task_struct *renamed,
					    const char *new_name)
{
	__u64 name[2] = { 0 };

	bpf_probe_read_kernel_str(name, sizeof(name), new_name);
	rematch(cpu, renamed, matches_as(renamed, (const char *)name));
}

HOOK(cgroup_attach_task)
{
	const struct task_struct *moved = (const void *)arguments[2];
	struct cpu *cpu = element(&cpus, 0);

	if (cpu)
		rematch(cpu, moved, matches(moved));
	return 0;
}
