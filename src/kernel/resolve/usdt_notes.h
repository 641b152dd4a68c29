/* The static probes of a program or library, from the notes that <sys/sdt.h> leaves in it. */
#pragma once

#include "kernel/symbol/elf_file.h"

/* One place at which a probe fires. Addresses are those of the file's symbols. */
struct usdt_site {
	const char *provider, *name; /* untrusted, and valid while the file is open */
	uint64_t address;
	uint64_t semaphore; /* the program skips the site while this counter is 0; or 0 for none */
};

typedef VEC(struct usdt_site) usdt_site_list;

/* In order of provider and name, so that the sites of one probe are adjacent. */
usdt_site_list usdt_notes_read(const struct elf_file *file);

/* How many sites, from that one on, belong to its probe. */
size_t usdt_notes_count(const usdt_site_list *sites, size_t first);

/* DTrace spells two underscores as a dash, and so do the manuals of most programs. */
bool usdt_notes_same_name(const char *a, const char *b);

/* Whether the two are named as the start and the end of one thing, such as gc__begin and gc__end.
 */
bool usdt_notes_are_pair(const struct usdt_site *start, const struct usdt_site *end);
