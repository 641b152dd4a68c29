/* An executable, a shared library or a debug file: its symbols, sections and segments. */
#pragma once

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/file.h"
#include "kernel/symbol/file_stamp.h"
#include "kernel/symbol/mapping.h"

struct elf_file {
	char *path;
	char *root; /* that of its process, if this is in a chroot or a container; or NULL */
	Elf *elf;
	GElf_Ehdr header;
	struct file_stamp stamp; /* as elf_file_open_at() found it */
	void *image;             /* its bytes, if they are not on disk */
	struct elf_file *debug;  /* once debug_file_find() has found one */
	name_list kept_names;
};

struct build_id {
	char hex[129]; /* empty if there is none */
};

struct elf_symbol {
	const char *name; /* valid while its file is open; may end in @VERSION */
	uint64_t address, size;
	uint8_t type; /* STT_ */
	bool defined;
	bool is_go_assembly; /* known only where the symbol was made from Go's own table */
};

/* Part of an open file, and the address at which it is loaded. Empty if there is none. */
struct elf_bytes {
	const uint8_t *at;
	size_t size;
	uint64_t address;
};

/* A word that the loader sets to an address. */
struct elf_relocation {
	enum {
		RELOCATION_RELATIVE, /* to `addend` in this file */
		RELOCATION_IMPORT,   /* of a slot of the GOT, to `import` */
		RELOCATION_IFUNC,    /* to what the function at `addend` returns */
	} kind;
	uint64_t place, addend;
	const char *import; /* may be NULL */
};

typedef VEC(struct elf_symbol) elf_symbol_list;

/*
 * -ENOEXEC if it is a script or another kind of file. Close a file only if opening it succeeded.
 * An open file holds no descriptor.
 */
int elf_file_open(struct elf_file *file, const char *path, struct error *error);
/* Borrows the descriptor. `path` is where the file is. */
bool elf_file_open_at(struct elf_file *file, int fd, const char *path);
/* evtop's own, which is that of every 64-bit process. */
bool elf_file_open_vdso(struct elf_file *file);
/* Takes over `image`, whether it succeeds or not. `name` stands for the path. */
bool elf_file_open_image(struct elf_file *file, const char *name, void *image, size_t size);
void elf_file_close(struct elf_file *file);

struct build_id elf_file_build_id(const struct elf_file *file);
/* Of a file that may be cut short at any moment, so it is read rather than mapped. */
struct build_id elf_file_build_id_at(int fd);

/* Appends those of this file alone. Returns false if it is stripped, and has only dynamic ones. */
bool elf_file_symbols(const struct elf_file *file, elf_symbol_list *symbols);

/* Between an address as the file's symbols give it and a place in the file. False outside code. */
bool elf_file_code_offset(const struct elf_file *file, uint64_t address, uint64_t *offset);
bool elf_file_code_address(const struct elf_file *file, uint64_t offset, uint64_t *address);

/* NULL if there is no section of that name, or its contents have been stripped. */
Elf_Data *elf_file_section(const struct elf_file *file, const char *name);

struct elf_bytes elf_file_loaded_section(const struct elf_file *file, const char *name);
/* From that address to the end of its segment. */
struct elf_bytes elf_file_bytes_at(const struct elf_file *file, uint64_t address);

/* Those of x86-64 and arm64. */
void elf_file_relocations(const struct elf_file *file,
			  void (*visit)(void *context, const struct elf_relocation *relocation),
			  void *context);

/* Makes a name that is valid while the file is open: up to `most` bytes of `stem`, and `suffix`. */
const char *elf_file_keep_name(struct elf_file *file, const char *stem, size_t most,
			       const char *suffix);

/* The strings of its dynamic entries with that tag, such as DT_NEEDED. */
name_list elf_file_dynamic_strings(const struct elf_file *file, int64_t tag);
