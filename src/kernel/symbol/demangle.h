/* A symbol's name as its author wrote it. Symbols are untrusted: a bad one is left as it is. */
#pragma once

#include <stddef.h>

/*
 * Drops its version and the compiler's marks, as in feed.isra.0, and demangles a name of C++ or
 * Rust. A final @plt stays.
 */
void demangle(char *to, size_t size, const char *symbol);

/*
 * The same without return type, parameters, generic arguments and traits, which leaves what a user
 * would type: app::parse, app::Stack::push, main.(*Stack).Push.
 */
void demangle_bare(char *to, size_t size, const char *symbol);

/* Between the two, without only return type and parameters: app::Stack<int>::push. */
void demangle_instance(char *to, size_t size, const char *symbol);
