/* For list and complete: the static probes of a program or library. */
#pragma once

#include "kernel/resolve/usdt_notes.h"

#define LIST_USDT_PREFIX "usdt:"

/* On success, the caller closes the file and frees the sites, of which there is at least one. */
int list_usdt_read(const char *binary, struct elf_file *file, usdt_site_list *sites,
		   struct error *error);

/* evtop list usdt:BINARY */
int list_usdt_print(const char *binary, struct error *error);
