/* A range of a process's addresses and what is mapped there, and the reader of /proc/PID/maps. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/alloc.h"

struct mapping {
	uint64_t start, end, offset, inode;
	uint64_t generation; /* tells a new file from an old one with that inode; may be 0 */
	uint64_t time_ns;    /* when it was made; 0 if it was read from /proc */
	char *path;          /* or the kernel's word for it: "//anon", "[stack]" */
	char *root;          /* the folder that `path` is under, for code in a chroot; or NULL */
};

typedef VEC(struct mapping) mapping_list;

/* What the process has mapped now. Empty if it is gone, or may not be looked at. */
mapping_list mapping_list_read(pid_t pid, bool only_code);
void mapping_free(struct mapping *mapping);
void mapping_list_free(mapping_list *mappings);

/*
 * perf gives a path as its process sees it, and /proc knows that process's root only while it
 * lives. This sets `root`, so that the file can still be found afterwards.
 */
void mapping_read_root(struct mapping *mapping, pid_t pid);

/* The link in /proc that leads to the mapped file, even a deleted one. Following it takes root. */
void mapping_link(char *to, size_t size, const struct mapping *mapping, pid_t pid);

/* Whether it is memory of a kind in which a JIT puts its code. */
bool mapping_is_anonymous(const struct mapping *mapping);
