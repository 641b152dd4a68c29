/* For file_version: finds the inode behind a mapping, wherever it has a name, or without one. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "kernel/symbol/mapping.h"

/* Returns true to end the search. `still_mapped` if the file was reached through the process. */
typedef bool file_search_visitor(void *context, int fd, bool still_mapped);

/*
 * Lends the visitor each regular file that has the mapping's inode and generation. `known_path`,
 * where it was once found, may be NULL. This waits for file systems: see base/isolate.h.
 */
void file_search(const struct mapping *mapping, pid_t pid, const char *known_path,
		 file_search_visitor *visit, void *context);

/*
 * Where evtop finds the root folder of a process whose mapped file it has found at `path`, or NULL
 * if that is evtop's own. The caller frees it.
 */
char *file_search_root(const struct mapping *mapping, pid_t pid, const char *path);
