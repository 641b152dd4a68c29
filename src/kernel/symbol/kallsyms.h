/*
 * The names of the kernel's functions, from /proc/kallsyms. Without privilege the addresses are
 * hidden, and none is found. All threads share one table, which the first lookup reads in some tens
 * of milliseconds and nothing changes afterwards.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* Whether this user sees the addresses. */
bool kallsyms_are_shown(void);
/* The same, with the reason if not. */
int kallsyms_check(struct error *error);

/* The function around that address, or NULL. */
const char *kallsyms_function(uint64_t address);
/* The same with the compiler's marks, as in schedule.part.0, and where that symbol begins. */
const char *kallsyms_symbol(uint64_t address, uint64_t *start);
/* The module of that function. Empty in the kernel's image, and where there is no function. */
const char *kallsyms_module(uint64_t address);

/* The first function whose name matches. Its size reaches to the next one. */
bool kallsyms_find(const char *glob, uint64_t *address, uint64_t *size);

/* The bounds of a section, from the symbols __start_NAME and __stop_NAME. */
bool kallsyms_section(const char *name, uint64_t *start, uint64_t *end);
