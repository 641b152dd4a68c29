/*
 * The names of the kernel's functions, from /proc/kallsyms. Without privilege the addresses are
 * hidden, and none is found. All threads share one table, which the first lookup reads in some tens
 * of milliseconds and nothing changes afterwards.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether this user sees the addresses. */
bool kallsyms_are_shown(void);

/* The function around that address, or NULL. Sets *start, unless it is NULL, to where it begins. */
const char *kallsyms_function(uint64_t address, uint64_t *start);
