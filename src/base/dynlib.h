/*
 * Calls into a library that is loaded at its first use. Linking libbpf and libdw, with what they
 * need in turn, would add a quarter to the time that a plain `evtop stat` takes.
 */
#pragma once

#include <dlfcn.h>
#include <stdbool.h>

static inline bool dynlib_load(const char *library)
{
	return dlopen(library, RTLD_LAZY | RTLD_GLOBAL | RTLD_NODELETE) != NULL;
}

/* The function, with its own type. dynlib_load() must have succeeded. */
#define DYNLIB(function) ((__typeof__(&(function)))dlsym(RTLD_DEFAULT, #function))
