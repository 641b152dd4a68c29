/*
 * Says which windows a sample is in. Just before the kernel writes the sample, a tag goes into the
 * same ring, unless the last tag on this CPU still holds.
 */
#pragma once

#include "kernel/engine/bpf/windows/windows.h"

MAP(tag_outputs, PERF_EVENT_ARRAY, 0, 4, 4, 1);
MAP(tags, PERCPU_ARRAY, 0, 4, sizeof(struct engine_tag), 1);

/* Returns whether the running task is in a window, and the ring knows. May run in an NMI. */
static __always_inline bool tag_sample(void *context)
{
	const struct engine_task *task = find_task(bpf_get_current_task_btf());
	const struct cpu *cpu = element(&cpus, 0);
	struct engine_tag *tag = element(&tags, 0);
	__u64 digest = 0;

	if (!tag || !cpu)
		return false;
	for (__u32 place = 0; place < ENGINE_PLACES && place < config.places; place++) {
		const struct engine_window *window =
			task && ONCE(cpu->open) ? window_at(task, place) : NULL;
		const __u64 row = window ? ONCE(window->row) : 0;
		/* Computed without a branch, which the verifier would follow for each place. */
		const __u64 start_ns = window ? window->start_ns & (__u64)(-(__s64)row >> 63) : 0;

		tag->places[place] = (struct engine_tag_place){ row, start_ns };
		digest = (digest + start_ns) * 0x9e3779b97f4a7c15 + row;
	}
	if (digest == tag->digest)
		return digest;
	tag->mark = TAG_MARK;
	/* The kernel counts a tag that finds the ring full as lost, which stands for its sample. */
	if (bpf_perf_event_output(context, &tag_outputs, BPF_F_CURRENT_CPU, &tag->mark,
				  sizeof(tag->mark) + config.places * sizeof(*tag->places)))
		return false;
	tag->digest = digest;
	return digest;
}

/* On a sampling event. Returning 0 drops the sample. */
PROGRAM("perf_event", on_sample, void *sample)
{
	return tag_sample(sample);
}

/* A sampled tracepoint is shared with others, so evtop itself drops what is in no window. */
PROGRAM("tracepoint", on_sampled_point, void *record)
{
	tag_sample(record);
	return 1;
}
