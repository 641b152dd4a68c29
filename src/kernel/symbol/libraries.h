/* Finds programs as the shell does, and libraries as the dynamic loader does. Runs nothing. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

#include "base/file.h"

/* Looks where execvp() does, for a file to which access() grants `mode`. Allocates nothing. */
bool path_search(const char *name, int mode, char path[PATH_MAX]);

/* The caller frees these paths. NULL if there is no such file. */
char *path_search_program(const char *name);
/* `name` is a file's name, or that without its suffix and version: libc, libz.so. */
char *libraries_find(const char *name);

/* Whether the file at `path` goes by `name`, in that sense. */
bool libraries_answers_to(const char *path, const char *name);

/* The program, then the libraries that it would start with, in the order of symbol look-up. */
name_list libraries_for_program(const char *path);
/* The executable, then the libraries that are mapped now, by paths that evtop can open. */
name_list libraries_for_process(pid_t pid);
