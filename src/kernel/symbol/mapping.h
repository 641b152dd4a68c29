/* A range of a process's addresses and what is mapped there, and the reader of /proc/PID/maps. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/alloc.h"

struct mapping {
	uint64_t start, end, offset;
	uint64_t device, inode;
	uint64_t generation; /* tells a new file from an old one with that inode; may be 0 */
	uint64_t time_ns;    /* when it was made; 0 if it was read from /proc */
	uint64_t seen_ns;    /* a time at which it was there */
	char *path;          /* or the kernel's word for it: "//anon", "[stack]" */
	uint64_t version;    /* of its file, as file_version_find() gave it */
	bool version_asked;
};

typedef VEC(struct mapping) mapping_list;

/* What the process has mapped now. Empty if it is gone, or may not be looked at. */
mapping_list mapping_list_read(pid_t pid, bool only_code);
void mapping_free(struct mapping *mapping);
void mapping_list_free(mapping_list *mappings);

/* From a PERF_RECORD_MMAP2 that ends with its time. */
struct mapping mapping_from_record(const struct perf_event_header *record, pid_t *pid);

/* The link in /proc that leads to the mapped file, even a deleted one. Following it takes root. */
void mapping_link(char *to, size_t size, const struct mapping *mapping, pid_t pid);

/* Whether it is memory of a kind in which a JIT puts its code. */
bool mapping_is_anonymous(const struct mapping *mapping);
