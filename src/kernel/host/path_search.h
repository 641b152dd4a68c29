/* Finds programs as the shell does. Runs nothing. */
#pragma once

#include <limits.h>
#include <stdbool.h>

/* Looks where execvp() does, for a file to which access() grants `mode`. Allocates nothing. */
bool path_search(const char *name, int mode, char path[PATH_MAX]);

/* The caller frees the path. NULL if there is no such file. */
char *path_search_program(const char *name);
