/* Finds libraries as the dynamic loader does. Runs nothing. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/file.h"

/*
 * `name` is a file's name, or that without its suffix and version: libc, libz.so. The caller frees
 * the path, which is NULL if there is no such file.
 */
char *libraries_find(const char *name);

/* Whether the file at `path` goes by `name`, in that sense. */
bool libraries_name_matches(const char *path, const char *name);

/* The program, then the libraries that it would start with, in the order of symbol look-up. */
name_list libraries_for_program(const char *path);
/* The executable, then the libraries that are mapped now, by paths that evtop can open. */
name_list libraries_for_process(pid_t pid);

/*
 * The file that the process has mapped under that name, in the sense of libraries_find(), even if
 * it has been replaced since. The caller frees the path, which is NULL if there is no such file.
 */
char *libraries_mapped_as(pid_t pid, const char *name);
