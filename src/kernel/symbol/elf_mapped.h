/* The file behind a mapping, and its functions. */
#pragma once

#include "kernel/symbol/address_space.h"
#include "kernel/symbol/symtab.h"

/*
 * Returns a descriptor, or -1 if the very file that was mapped cannot be had. `pid` helps to find
 * one that is in a container, or has been deleted.
 */
int elf_file_mapped_open(const struct mapping *mapping, pid_t pid);

/* Adds its functions by their offsets in the file. Their names are for demangle(). */
void elf_file_mapped_functions(const struct mapping *mapping, pid_t pid, struct symtab *functions);
