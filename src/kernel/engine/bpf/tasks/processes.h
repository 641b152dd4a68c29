/* Notes what each process is while it is there, since it may be gone before /proc can be read. */
#pragma once

#include "kernel/engine/bpf/tasks/tasks.h"

struct mm_struct___arguments {
	unsigned long arg_start, arg_end;
} RELOCATED;

struct cred___user {
	struct {
		__u32 val;
	} euid;
} RELOCATED;

struct signal_struct___threads {
	struct {
		int counter;
	} live;
} RELOCATED;

struct kernfs_node___id {
	__u64 id;
} RELOCATED;

struct cgroup___id {
	struct kernfs_node___id *kn;
} RELOCATED;

struct css_set___id {
	struct cgroup___id *dfl_cgrp;
} RELOCATED;

struct task_struct___noted {
	struct task_struct *real_parent;
	struct mm_struct___arguments *mm;
	struct cred___user *cred;
	struct signal_struct___threads *signal;
	struct css_set___id *cgroups;
} RELOCATED;

MAP(process_notes, RINGBUF, 0, 0, 0, 1 << 16);

/* The verifier wants a constant size, so there are a few. */
static __always_inline struct process_note *reserve_note(__u64 size, __u64 room, __u64 from)
{
	struct process_note *note = bpf_ringbuf_reserve(&process_notes, sizeof(*note) + room, 0);

	barrier_var(size);
	if (size > room)
		size = room;
	if (note)
		note->size = room && !bpf_probe_read_user(note->arguments, (__u32)size,
							  (const void *)from)
				     ? (__u32)size
				     : 0;
	return note;
}

/* The arguments are read from the current task's memory, of which a new process has a copy. */
GLOBAL(note_process, __u64 address, __u64 end_ns)
{
	const struct task_struct___noted *task = (const void *)address;
	const struct task_struct *leader =
		BPF_CORE_READ((struct task_struct *)address, group_leader);
	const struct task_struct *forker = BPF_CORE_READ(task, real_parent);
	const struct task_struct *parent = BPF_CORE_READ(forker, group_leader);
	const struct process_note head = {
		.pid = visible_id(leader),
		.parent = visible_id(parent),
		.birth_ns = BPF_CORE_READ(leader, start_boottime),
		.parent_birth_ns = BPF_CORE_READ(parent, start_boottime),
		.end_ns = end_ns,
		.cgroup = BPF_CORE_READ(task, cgroups, dfl_cgrp, kn, id),
		.uid = BPF_CORE_READ(task, cred, euid.val),
	};
	const __u64 from = BPF_CORE_READ(task, mm, arg_start);
	const __u64 size = end_ns ? 0 : since(BPF_CORE_READ(task, mm, arg_end), from);
	struct process_note *note;

	if (!head.pid)
		return 0;
	if (size <= NOTE_ARGUMENTS_MAX / 32)
		note = reserve_note(size, NOTE_ARGUMENTS_MAX / 32, from);
	else if (size <= NOTE_ARGUMENTS_MAX / 4)
		note = reserve_note(size, NOTE_ARGUMENTS_MAX / 4, from);
	else
		note = reserve_note(size, NOTE_ARGUMENTS_MAX, from);
	if (!note) {
		count_one(&state.lost_notes);
		return 0;
	}
	__builtin_memcpy(note, &head, __builtin_offsetof(struct process_note, size));
	/* evtop looks by itself from time to time, so most notes need not wake it. */
	bpf_ringbuf_submit(note, bpf_ringbuf_query(&process_notes, BPF_RB_AVAIL_DATA) >
						 config.note_ring_bytes / 8
					 ? BPF_RB_FORCE_WAKEUP
					 : BPF_RB_NO_WAKEUP);
	return 0;
}

static __always_inline void note_fork(const struct task_struct *born)
{
	/* To the verifier this is a number, as a global function needs, and `born` is not. */
	const __u64 leader = config.note_ring_bytes ? (__u64)BPF_CORE_READ(born, group_leader) : 0;

	if (config.note_ring_bytes && loaded(leader) == (__u64)born)
		note_process(leader, 0);
}

static __always_inline void note_exec(void)
{
	if (config.note_ring_bytes)
		note_process(bpf_get_current_task(), 0);
}

static __always_inline void note_exit(void)
{
	const struct task_struct___noted *task = (const void *)bpf_get_current_task();

	if (config.note_ring_bytes && !BPF_CORE_READ(task, signal, live.counter))
		note_process((__u64)task, bpf_ktime_get_ns());
}
