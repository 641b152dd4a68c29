/*
 * Splits the windows of syscalls. Its hooks run after the engine's, which open and close those
 * windows. Arguments are read at the entry, since close and execve leave nothing of theirs.
 */
#pragma once

#include "kernel/engine/bpf/split/common_keys.h"
#include "kernel/engine/bpf/split/descriptors.h"
#include "kernel/engine/bpf/split/fields.h"

static __always_inline bool has_key(enum split_source source)
{
	bool found = false;

	EACH_KEY(key)
	found |= split.keys[key].source == source;
	return found;
}

static __always_inline const volatile struct split_call *call_of(__u32 row_plus_one)
{
	const __u64 row = loaded(row_plus_one - 1);

	return row < SPLIT_SUBJECTS && split.calls[row].flags & CALL_IS_SPLIT ? &split.calls[row]
									      : NULL;
}

/* From 1 to 5. */
static __always_inline __u64 read_argument(const void *registers, __u8 position)
{
	switch (position) {
	case 1:
		return REGISTER(registers, di, regs[0]);
	case 2:
		return REGISTER(registers, si, regs[1]);
	case 3:
		return REGISTER(registers, dx, regs[2]);
	case 4:
		return REGISTER(registers, r10, regs[3]);
	default:
		return REGISTER(registers, r8, regs[4]);
	}
}

static __always_inline void note_descriptor(struct split_call_entry *entry, __u32 slot,
					    const volatile struct split_call *call,
					    const void *registers)
{
	enum {
		WORKING_DIRECTORY = -100,
		MAPS_ANONYMOUSLY = 0x20
	};
	const __u32 fd = (__u32)read_argument(registers, call->fd);

	if (call->flags & CALL_MAPS && read_argument(registers, 4) & MAPS_ANONYMOUSLY)
		entry->fd = BYTES_ABSENT;
	else if (call->path && fd == (__u32)WORKING_DIRECTORY)
		entry->fd = of_kind(ARGUMENT_AT_FDCWD, 0);
	else
		describe_descriptor(slot, fd);
}

HOOK(sys_enter)
{
	const void *registers = (const void *)arguments[0];
	const struct engine_task *task = current_task();
	const struct engine_window *window = task && task->in_syscall ? window_at(task, 0) : NULL;
	const volatile struct split_call *call = window ? call_of(window->row) : NULL;
	struct split_call_entry *entry = call ? element(&call_entries, task->slot) : NULL;

	if (!entry)
		return 0;
	entry->start_ns = window->start_ns;
	if (has_key(SPLIT_FD) && call->fd)
		note_descriptor(entry, task->slot, call, registers);
	if (has_key(SPLIT_PATH) && call->path) {
		entry->execs = bpf_get_current_task_btf()->self_exec_id;
		entry->path_address = read_argument(registers, call->path);
		entry->path = entry->path_address
				      ? read_user_string(entry->path_text, entry->path_address)
				      : of_kind(ARGUMENT_NULL, 0);
	}
	return 0;
}

/*
 * A BPF program cannot take a page fault, but by now the kernel has taken it. After an exec the
 * address means something else; there, execve has left a copy behind the new environment.
 */
static __always_inline void read_path_again(struct split_call_entry *entry,
					    const volatile struct split_call *call)
{
	const struct task_struct *current = bpf_get_current_task_btf();

	if (current->self_exec_id == entry->execs)
		entry->path = read_user_string(entry->path_text, entry->path_address);
	else if (call->flags & CALL_EXECUTES)
		entry->path = read_user_string(entry->path_text, current->mm->env_end);
}

/* Gives the hit the path or the descriptor of the call that is returning. */
GLOBAL(take_argument, __u32 slot, __u32 index, __u32 key, __u32 source)
{
	const struct engine_task *task = element(&tasks, slot);
	const struct engine_window *window = task ? window_at(task, 0) : NULL;
	const volatile struct split_call *call = task ? call_of(task->counted_row) : NULL;
	struct split_call_entry *entry = element(&call_entries, slot);
	struct split_hit *hit = element(&split_hits, index);
	const __u64 place = loaded(key);
	const bool is_path = source == SPLIT_PATH;

	if (!window || !call || !entry || !hit || place >= SPLIT_KEYS)
		return 0;
	if (!(is_path ? call->path : call->fd))
		return (long)(call->flags & CALL_IS_UNKNOWN ? of_kind(ARGUMENT_UNKNOWN, 0)
							    : BYTES_ABSENT);
	if (entry->start_ns != window->start_ns)
		return (long)of_kind(ARGUMENT_MISSED, 0);
	if (is_path && entry->path == BYTES_UNREADABLE)
		read_path_again(entry, call);
	const __u64 value = is_path ? entry->path : entry->fd, size = loaded(value & BYTES_SIZE);

	if (size <= SPLIT_TEXT_SIZE)
		bpf_probe_read_kernel(hit->texts[place], (__u32)size,
				      is_path ? entry->path_text : entry->fd_text);
	return (long)value;
}

HOOK(sys_exit)
{
	const struct engine_task *task = current_task();

	if (!task || !call_of(task->counted_row))
		return 0;
	const __u32 index = take_hit();
	struct split_hit *hit = element(&split_hits, index);

	if (!hit)
		return 0;
	hit->subject = task->counted_row - 1;
	hit->figures = (struct split_figures_kept){ 1, task->counted_ns };
	EACH_KEY(key)
	{
		const __u8 source = split.keys[key].source;

		if (source == SPLIT_ERROR)
			hit->values[key] = task->counted_error;
		else if (source == SPLIT_PATH || source == SPLIT_FD)
			hit->values[key] = (__u64)take_argument(task->slot, index, key, source);
	}
	read_common_keys((void *)arguments, hit, index, task);
	hash_hit(hit, index);
	count_split_hit(hit, index);
	release_hit(hit);
	return 0;
}
