/* What a process has mapped at an address. */
#pragma once

#include "kernel/engine/bpf/maps.h"

struct qstr {
	const unsigned char *name;
} RELOCATED;

struct dentry {
	struct qstr d_name;
} RELOCATED;

struct path {
	struct dentry *dentry;
} RELOCATED;

struct inode {
	unsigned long i_ino;
} RELOCATED;

struct file {
	struct path f_path;
	struct inode *f_inode;
} RELOCATED;

struct anon_vma {
	struct anon_vma *root;
} RELOCATED;

struct vm_area_struct {
	unsigned long vm_start, vm_end, vm_flags;
	struct file *vm_file;
	struct anon_vma *anon_vma;
} RELOCATED;

struct mm_struct {
	unsigned long start_code, end_code;
	struct file *exe_file;
} RELOCATED;
