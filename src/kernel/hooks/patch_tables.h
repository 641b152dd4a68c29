/*
 * The tables in which the kernel and its modules list their tracepoints, and the instructions that
 * are rewritten when an event is switched on. Each such instruction belongs to a key.
 */
#pragma once

#include "base/alloc.h"
#include "kernel/engine/reader/engine_reader.h"

struct patch_site {
	uint64_t key, address;
	const char *module; /* NULL in the kernel's image */
	bool at_boot;       /* its code has been freed */
};

typedef VEC(struct patch_site) patch_site_list;

struct listed_tracepoint {
	char name[128];
	uint64_t branch_key;
	uint64_t call_key; /* 0 if the kernel has no static calls */
};

struct patch_tables {
	VEC(struct listed_tracepoint) tracepoints;
	patch_site_list branches; /* each tests whether its key is on; sorted by key */
	patch_site_list calls;    /* each calls what is attached; likewise, and only on x86 */
	VEC(char *) modules;
};

/* Fills a zeroed one, which the caller frees, also after a failure. */
int patch_tables_read(struct patch_tables *tables, struct engine_reader *reader,
		      struct error *error);
void patch_tables_free(struct patch_tables *tables);

/* The sites of one key, as a part of `sites` that must not be freed. */
patch_site_list patch_sites_of(const patch_site_list *sites, uint64_t key);
