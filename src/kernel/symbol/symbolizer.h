/*
 * Gives an address its name: from the symbols of the file that was mapped there at the time, from
 * a JIT's map, or from the kernel's list. A symbolizer belongs to one thread.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "kernel/symbol/address_space.h"
#include "kernel/symbol/file_cache.h"
#include "kernel/symbol/jit_map.h"

enum {
	STACK_FRAME_TEXT_SIZE = 1024
};

/* The texts are untrusted, and empty where unknown. */
struct stack_frame {
	char function[STACK_FRAME_TEXT_SIZE];
	char path[STACK_FRAME_TEXT_SIZE]; /* of the object, or "[kernel]" or "[jit]" */
	uint64_t address;                 /* in a mapped file, the place in that file */
	uint64_t start;                   /* of the function, likewise */
	bool has_start; /* not without a name, nor in a part or a copy that the compiler made */
	bool in_kernel;
	bool generated; /* by a JIT, which may put other code there */
	bool awaited; /* the JIT's map may yet name it, or prove the name to be another program's */
};

/* An instruction of a process, at a time on CLOCK_MONOTONIC. */
struct user_address {
	pid_t pid;
	uint64_t address, time_ns;
};

/* A zeroed one is empty. */
struct symbolizer {
	struct address_spaces spaces;
	struct file_cache files;
	struct jit_maps jits;
	/*
	 * Counts changes to address spaces. While it stays the same, a caller that asks in order of
	 * time may reuse the frame of a pid and an address, unless that is `generated`.
	 */
	uint64_t changes;
};

/* Takes perf's side records: see address_spaces_subscribe(). */
void symbolizer_note(struct symbolizer *symbolizer, const struct perf_event_header *record);

/* The frame of a kernel address never changes. */
struct stack_frame symbolizer_kernel_frame(uint64_t address);
struct stack_frame symbolizer_user_frame(struct symbolizer *symbolizer, struct user_address at);

/* That of the file which is mapped there, or NULL if it has none. Valid until the next call. */
struct dwarf_file *symbolizer_dwarf(struct symbolizer *symbolizer, struct user_address at);

void symbolizer_free(struct symbolizer *symbolizer);
