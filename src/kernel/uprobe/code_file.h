/* A program or library as a place for probes: its symbols, and on demand its code. */
#pragma once

#include <sys/stat.h>

#include "kernel/symbol/unwind/cfi.h"
#include "kernel/uprobe/code.h"

struct code_file {
	struct elf_file elf;
	struct stat status;
	elf_symbol_list symbols; /* once it is loaded, with those of its debug file */
	/* The rest is set by code_file_load(). */
	int fd; /* keeps the very file that was decoded, whatever becomes of its path */
	struct code code;
	void *image;
	struct cfi *cfi;
};

/* On success, the caller frees it. */
int code_file_open(struct code_file **opened, const char *path, struct error *error);
void code_file_free(struct code_file *file);

/* Does nothing the second time. */
int code_file_load(struct code_file *file, struct error *error);

/* The symbol's name, in any version. */
bool code_file_is_named(const struct elf_symbol *symbol, const char *name);
bool code_file_imports(const struct code_file *file, const char *name);
