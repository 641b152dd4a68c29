/* Small files and directories, as /proc and /sys have them. Paths are printf formats. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/alloc.h"

typedef VEC(char *) name_list;

/*
 * Reads up to size - 1 bytes and drops the final newline. Returns 0 or -errno. It reads once, so a
 * list that /proc writes item by item ends after a page.
 */
int file_read(char *to, size_t size, const char *path, ...) __attribute__((format(printf, 3, 4)));

/* All of a text file, however long, or NULL if it is empty or unreadable. The caller frees it. */
char *file_read_all(const char *path, ...) __attribute__((format(printf, 1, 2)));

/* The file's decimal number, or `fallback` when it has none. */
int64_t file_read_number(int64_t fallback, const char *path, ...)
	__attribute__((format(printf, 2, 3)));

bool file_exists(const char *path, ...) __attribute__((format(printf, 1, 2)));

/* Whether two plain paths lead to one file. */
bool file_is_same(const char *a, const char *b);

/* A directory's entries in natural order, without dotfiles. Free with name_list_free(). */
name_list file_list(const char *path, ...) __attribute__((format(printf, 1, 2)));

bool name_list_has(const name_list *names, const char *name);
/* Writes "'a', 'b' and 'c'", or as many whole names as fit and then "and 7 more". */
void name_list_quote(const name_list *names, char *to, size_t size);
void name_list_sort(name_list *names);
void name_list_free(name_list *names);

/* Closes *fd unless it is negative, and sets it to -1. */
void file_close(int *fd);
