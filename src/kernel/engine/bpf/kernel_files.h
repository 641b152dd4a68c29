/* As kernel.h, for files. */
#pragma once

#include "kernel/engine/bpf/kernel.h"

struct qstr {
	const unsigned char *name;
} RELOCATED;

struct hlist_bl_node {
	struct hlist_bl_node **pprev;
} RELOCATED;

struct dentry {
	struct hlist_bl_node d_hash;
	struct dentry *d_parent;
	struct super_block *d_sb;
	struct qstr d_name;
} RELOCATED;

struct vfsmount {
	struct dentry *mnt_root;
} RELOCATED;

struct path {
	struct vfsmount *mnt;
	struct dentry *dentry;
} RELOCATED;

struct super_block {
	unsigned long s_magic;
	__u32 s_dev;
} RELOCATED;

struct inode {
	unsigned long i_ino;
	struct super_block *i_sb;
	__s64 i_ctime_sec;
	__u32 i_ctime_nsec;
} RELOCATED;

struct timespec64 {
	__s64 tv_sec;
	long tv_nsec;
};

struct inode___before_6_6 {
	struct timespec64 i_ctime;
} RELOCATED;

struct inode___before_6_11 {
	struct timespec64 __i_ctime; /* NOLINT(bugprone-reserved-identifier,cert-dcl*) */
} RELOCATED;

struct file {
	struct path f_path;
	struct inode *f_inode;
	void *private_data;
} RELOCATED;
