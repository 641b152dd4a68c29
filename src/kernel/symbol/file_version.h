/*
 * Tells which file a mapping was made of, with the contents that it had then, and opens that.
 *
 * A path may lead elsewhere by now, an inode's number is reused, and a file can be overwritten in
 * place. Even a build id is not enough: GNU ld leaves the symbol table out of it. So a version is
 * an inode with its generation, over a stretch of time in which it did not change.
 *
 * Versions are facts of the machine, so the process has one table of them, for all its threads.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "kernel/symbol/elf_file.h"
#include "kernel/symbol/mapping.h"

/*
 * The number of the version, or 0 if it can no longer be had. `pid` is a process that has or had
 * the mapping. Small and new files are copied, so the sooner this is asked, the more can be had.
 */
uint64_t file_version_find(const struct mapping *mapping, pid_t pid);

/* False unless that very version could be opened. */
bool file_version_open(struct elf_file *file, uint64_t version, const struct mapping *mapping,
		       pid_t pid);

/* Whether a file that file_version_open() gave has been written to since. Never waits. */
bool file_version_is_overwritten(const struct elf_file *file);
