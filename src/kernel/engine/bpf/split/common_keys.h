/* The keys that say whose hit it was, and where. */
#pragma once

#include "kernel/engine/bpf/causes/hits.h"
#include "kernel/engine/bpf/split/rows.h"

/* Of the windows that are open, the last to have opened. A syscall's own has closed by now. */
GLOBAL(find_innermost_window, __u32 slot)
{
	const struct engine_task *task = element(&tasks, slot);
	__u64 row = state.control_window ? SPLIT_CONTROL_WINDOW + state.control_window - 1 : 0;
	__u64 latest_ns = 0;

	for (__u32 place = 0; task && place < config.places; place++) {
		const struct engine_window *window = window_at(task, place);

		if (!window)
			return 0;
		const __u64 found = ONCE(window->row);
		const __u64 is_later =
			top_bit_mask(-found) & top_bit_mask(latest_ns - window->start_ns);

		row ^= (row ^ found) & is_later;
		latest_ns ^= (latest_ns ^ window->start_ns) & is_later;
	}
	return (long)row;
}

/* The object has its own scratches for sites, one for each of its hits. */
static __always_inline __u64 find_site_class(void *context, __u32 index, __s32 pid)
{
	struct hit_scratch *scratch = new_hit(index, HIT_OF_PLACE, pid);

	if (!scratch || !enter_program(scratch, index))
		return 0;
	scratch->snapshot.hit.cause.kind = HIT_PLACE;
	read_user_registers(&scratch->snapshot.hit, current_registers());
	return refer_to_class(find_class(context, index, 0));
}

static __always_inline __s32 current_id(const struct engine_task *task, bool of_process)
{
	const struct task_struct *current = bpf_get_current_task_btf();

	if (task->key == (__u64)current)
		return of_process ? task->pid : task->tid;
	return visible_id(of_process ? current->group_leader : current);
}

static __always_inline void read_common_keys(void *context, struct split_hit *hit, __u32 index,
					     const struct engine_task *task)
{
	EACH_KEY(key)
	{
		const __u8 source = split.keys[key].source;
		__u64 *value = &hit->values[key];

		if (source == SPLIT_PID || source == SPLIT_TID) {
			*value = (__u64)current_id(task, source == SPLIT_PID);
		} else if (source == SPLIT_CPU) {
			*value = bpf_get_smp_processor_id();
		} else if (source == SPLIT_CGROUP) {
			*value = bpf_get_current_cgroup_id();
		} else if (source == SPLIT_WINDOW) {
			*value = (__u64)find_innermost_window(task->slot);
		} else if (source == SPLIT_SITE) {
			*value = find_site_class(context, index, current_id(task, true));
		} else if (source == SPLIT_COMM) {
			copy_name((char *)hit->texts[key], bpf_get_current_task_btf()->comm);
			*value = sizeof(task->comm);
		}
	}
}
