/*
 * The functions that a JIT lists in /tmp/perf-PID.map, a line for each: START SIZE NAME, the
 * numbers in hexadecimal. Anybody can write there, so nothing about the file is trusted.
 */
#pragma once

#include <sys/types.h>

#include "kernel/symbol/symtab.h"

/* Set `pid` on a zeroed one. */
struct jit_map {
	pid_t pid;
	pid_t own_pid; /* in its own namespace; 0 until it has been looked at */
	uid_t owner;
	ino_t inode;
	off_t read; /* up to the end of the last whole line */
	struct symtab functions;
};

/* Reads what has been written since the last call. The file need not exist yet. */
void jit_map_refresh(struct jit_map *jit);
void jit_map_free(struct jit_map *jit);
