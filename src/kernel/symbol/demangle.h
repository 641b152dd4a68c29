/* A symbol's name as its author wrote it. Symbols are untrusted: a bad one is left as it is. */
#pragma once

#include <stddef.h>

/* What the compiler's marks say of a symbol's code. Of several, the last in this list counts. */
enum symbol_role {
	SYMBOL_ORIGINAL,    /* the function itself, though perhaps renamed: feed.lto_priv.0 */
	SYMBOL_COPY,        /* all of it, compiled anew for some callers: feed.isra.0 */
	SYMBOL_CALLED_PART, /* feed.part.0 */
	SYMBOL_COLD_PART,   /* reached by a jump: feed.cold */
};

struct symbol_stem {
	size_t length; /* without the version and the marks */
	enum symbol_role role;
};

struct symbol_stem demangle_stem(const char *symbol);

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
