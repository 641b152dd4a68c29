/* A symbol's name as its author wrote it. */
#pragma once

#include <stddef.h>

/* Drops its version and the compiler's marks, as in feed.isra.0, and demangles a C++ name. */
void demangle(char *to, size_t size, const char *symbol);
