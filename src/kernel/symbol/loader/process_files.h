/* The programs and libraries of a running process, which need not be those that evtop sees. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/alloc.h"

struct process_file {
	char *name; /* the path that /proc shows */
	char *path; /* one that evtop can open */
	bool deleted;
};

typedef VEC(struct process_file) process_file_list;

/* The executable comes first. A file may be there more than once. */
process_file_list process_files_read(pid_t pid);
void process_files_free(process_file_list *files);

/*
 * What `path` stands for in the process: the file that it has mapped from there, or else the one
 * that it would find there, or else evtop's own. The caller frees the result.
 */
char *process_files_at(pid_t pid, const char *path);
