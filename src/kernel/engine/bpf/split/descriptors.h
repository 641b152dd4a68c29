/*
 * Describes what is behind a descriptor. No tracepoint may call bpf_d_path(), so this follows the
 * kernel's own structures, with no lock and by reads that cannot crash.
 */
#pragma once

#include <linux/magic.h>

#include "kernel/engine/bpf/kernel_files.h"
#include "kernel/engine/bpf/split/fields.h"
#include "kernel/engine/bpf/split/sockets.h"

struct fdtable {
	unsigned int max_fds;
	struct file **fd;
} RELOCATED;

struct files_struct {
	struct fdtable *fdt;
} RELOCATED;

struct mount {
	struct mount *mnt_parent;
	struct dentry *mnt_mountpoint;
	struct vfsmount mnt;
} RELOCATED;

enum {
	PIDFD_MAGIC = 0x50494446,
	PATH_STEPS = SPLIT_TEXT_SIZE / 2 + 32, /* the most names that fit, and some mounts */
};

/* From Linux 6.2 on, this lets a plain load stand for a helper's call, which costs far more. */
extern void *bpf_rdonly_cast(const void *address, __u32 type) __ksym __weak;

enum special_kfunc_type {
	KF_bpf_rdonly_cast
};

static __always_inline __u32 kernel_type(__u32 id)
{
	return config.kernel_types[1] ? config.kernel_types[id % ENGINE_KERNEL_TYPES] : id;
}

/* A pointer or a number in the kernel's `struct type` at that address. */
#define WORD_AT(address, type, field)                                                              \
	(bpf_core_enum_value_exists(enum special_kfunc_type, KF_bpf_rdonly_cast)                   \
		 ? loaded((__u64)((const struct type *)bpf_rdonly_cast(                            \
					  (const void *)(address),                                 \
					  kernel_type(bpf_core_type_id_kernel(struct type))))      \
				  ->field)                                                         \
		 : (__u64)BPF_CORE_READ((const struct type *)(address), field))

/* Returns 0 if it is not open. */
static __always_inline __u64 find_file(__u32 fd)
{
	const struct fdtable *table = bpf_get_current_task_btf()->files->fdt;
	__u64 file = 0;

	if (fd < table->max_fds)
		bpf_probe_read_kernel(&file, sizeof(file),
				      (const void *)(loaded((__u64)table->fd) + fd * sizeof(file)));
	return file;
}

static __always_inline void enter_mount(struct split_call_entry *entry, __u64 mount)
{
	entry->mount = mount;
	entry->mount_root = WORD_AT(mount, mount, mnt.mnt_root);
}

/* Goes up by one directory or one mount, and adds the name to the text. Returns 1 to go on. */
GLOBAL(climb_path, __u32 slot)
{
	struct split_call_entry *entry = element(&call_entries, slot);

	if (!entry)
		return 0;
	const __u64 dentry = entry->dentry, mount = entry->mount;

	if (dentry == entry->mount_root) {
		const __u64 parent = WORD_AT(mount, mount, mnt_parent);

		if (parent == mount)
			return 0;
		entry->dentry = WORD_AT(mount, mount, mnt_mountpoint);
		enter_mount(entry, parent);
		return 1;
	}
	entry->dentry = WORD_AT(dentry, dentry, d_parent);
	const __u64 name = WORD_AT(dentry, dentry, d_name.name);
	const __u64 used = loaded(entry->fd & BYTES_SIZE);

	/* A file that was opened by its handle, or moved out from under its mount, has no way up.
	 */
	if (entry->dentry == dentry || used > SPLIT_TEXT_SIZE) {
		entry->fd |= BYTES_CUT;
		return 0;
	}
	const long size = bpf_probe_read_kernel_str((char *)entry->fd_text + used,
						    SPLIT_TEXT_SIZE + 1, (const void *)name);

	if (size <= 0 || used + (__u64)size > SPLIT_TEXT_SIZE) {
		entry->fd |= size <= 0 ? BYTES_UNREADABLE : BYTES_CUT;
		return 0;
	}
	entry->fd += (__u64)size;
	return 1;
}

GLOBAL(describe_path, __u32 slot)
{
	struct split_call_entry *entry = element(&call_entries, slot);

	for (__u32 step = 0; step < PATH_STEPS; step++)
		if (!climb_path(slot))
			return 0;
	if (entry)
		entry->fd |= BYTES_CUT;
	return 0;
}

/* For a file that is in no directory. */
static __always_inline __u64 describe_pathless(struct split_call_entry *entry, __u32 slot,
					       const struct file *file, const struct dentry *dentry)
{
	const __u64 file_system = WORD_AT(dentry, dentry, d_sb),
		    inode = WORD_AT(file, file, f_inode);
	const __u64 magic = WORD_AT(file_system, super_block, s_magic);

	entry->fd_text[0] = WORD_AT(inode, inode, i_ino);
	if (magic == SOCKFS_MAGIC)
		return (__u64)describe_socket(slot, (__u64)BPF_CORE_READ(file, private_data));
	if (magic == PIPEFS_MAGIC || magic == NSFS_MAGIC)
		return of_kind(magic == PIPEFS_MAGIC ? ARGUMENT_PIPE : ARGUMENT_NAMESPACE,
			       sizeof(__u64));
	if (magic == PIDFD_MAGIC)
		return of_kind(ARGUMENT_PIDFD, 0);
	const __u64 name = read_bytes(entry->fd_text, BPF_CORE_READ(dentry, d_name.name),
				      SPLIT_TEXT_SIZE, true);

	if (name == 1 && *(const char *)entry->fd_text == '/')
		return of_kind(ARGUMENT_FILE, BYTES_CUT);
	return of_kind(magic == ANON_INODE_FS_MAGIC ? ARGUMENT_ANONYMOUS : ARGUMENT_MEMORY, name);
}

/* Sets the entry's `fd` and its text. */
GLOBAL(describe_descriptor, __u32 slot, __u32 fd)
{
	struct split_call_entry *entry = element(&call_entries, slot);
	const __u64 file = find_file(fd);

	if (!entry)
		return 0;
	if (!file) {
		entry->fd = of_kind(ARGUMENT_NOT_OPEN, 0);
		return 0;
	}
	/* What comes back from the map is a plain number to the verifier, fit for arithmetic. */
	entry->dentry = WORD_AT(file, file, f_path.dentry);
	entry->mount = WORD_AT(file, file, f_path.mnt);
	const __u64 dentry = ONCE(entry->dentry);
	const bool has_parent = WORD_AT(dentry, dentry, d_parent) != dentry;

	enter_mount(entry, ONCE(entry->mount) - bpf_core_field_offset(((struct mount *)NULL)->mnt));
	if (!has_parent && entry->mount_root != dentry) {
		entry->fd =
			describe_pathless(entry, slot, (const void *)file, (const void *)dentry);
		return 0;
	}
	const bool is_deleted = has_parent && !WORD_AT(dentry, dentry, d_hash.pprev);

	entry->fd = of_kind(is_deleted ? ARGUMENT_DELETED_FILE : ARGUMENT_FILE, 0);
	return describe_path(slot);
}
