/*
 * What a file's DWARF says of an instruction: the functions that were inlined there, and their
 * source lines. It reads only the units that are asked about, and without libdw it knows nothing.
 * For Go's code it asks Go's own table instead, which needs no unpacking and survives stripping.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "kernel/symbol/elf_file.h"

enum {
	DWARF_FRAMES_MAX = 32 /* for one instruction; beyond it, the innermost are left out */
};

/* The texts are untrusted, and last as long as the file. */
struct dwarf_frame {
	const char *symbol; /* for demangle(), and may be empty; NULL if it was not inlined */
	const char *path;   /* of the source, or NULL */
	unsigned line;
	const char *home; /* the path of the source that defines the function, or NULL */
	/* For a bare operator(): its class, and the symbol of the function around that; or NULL. */
	const char *type, *enclosing;
};

struct dwarf_frames {
	struct dwarf_frame at[DWARF_FRAMES_MAX]; /* innermost first; the last is not inlined */
	size_t len;                              /* at least 1 */
};

/* Whether the file or its debug file has any, or the file has Go's table. */
bool dwarf_is_in(struct elf_file *file);

/* The bytes of compressed DWARF in the file itself. libdw unpacks all of them to read any. */
uint64_t dwarf_packed_size(const struct elf_file *file);

struct dwarf_file;

/* Takes over the open file. Each kind of table is read when it is first needed. */
struct dwarf_file *dwarf_file_new(const struct elf_file *file);
void dwarf_file_free(struct dwarf_file *file);

/* The bytes of compressed DWARF that a question about that place would have to unpack. */
uint64_t dwarf_file_packed_size(struct dwarf_file *file, uint64_t offset);

/* Takes a place in the file, which may be NULL. Lines cost about as much again as the rest. */
struct dwarf_frames dwarf_file_frames(struct dwarf_file *file, uint64_t offset, bool with_lines);
