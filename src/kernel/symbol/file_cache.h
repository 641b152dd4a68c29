/* What has been read of mapped files, so that each version is read once, whoever maps it. */
#pragma once

#include "base/hash.h"
#include "kernel/symbol/dwarf.h"
#include "kernel/symbol/mapping.h"
#include "kernel/symbol/symtab.h"
#include "kernel/symbol/unwind/unwind_table.h"

struct cached_file {
	UT_hash_handle hh;
	uint64_t version;
	struct symtab functions;  /* by offset in the file; their names are for demangle() */
	struct dwarf_file *dwarf; /* NULL until it is asked for, and if the file cannot be read */
	struct unwind_table *unwind; /* likewise */
	bool has_debug_info, dwarf_asked;
	struct elf_file under_dwarf; /* borrowed from `dwarf` */
	uint64_t checked_ns;         /* when that was last seen not to have been overwritten */
};

/* A zeroed one is empty. When it is full, it starts again. */
struct file_cache {
	struct cached_file *files;
	size_t symtab_bytes, dwarf_files;
	bool without_functions; /* it serves an unwinder alone, and reads no symbols */
};

/*
 * Never NULL, and valid until the next call. A file stays open only `with_dwarf`. `pid` is a
 * process that has the mapping.
 */
const struct cached_file *file_cache_find(struct file_cache *cache, struct mapping *mapping,
					  pid_t pid, bool with_dwarf);
void file_cache_free(struct file_cache *cache);
