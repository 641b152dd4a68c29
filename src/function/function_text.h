/* Takes a demangled name, or one from a JIT's map, apart, and shortens it. Names are untrusted. */
#pragma once

#include <stddef.h>

/* Positions in the text. In "int app::Box<int>::get(char) const", they enclose app::Box<int>::get.
 */
struct function_parts {
	size_t start; /* after the return type, or V8's tier */
	size_t end;   /* before the parameters, or V8's source position */
};

struct function_parts function_text_parts(const char *text);

/* Just past the bracket that closes the one at `open`, or else the end of the text. */
const char *function_text_skip_brackets(const char *open);

/* Removes generic arguments and traits, in place, from a name that has no other parts. */
void function_text_drop_brackets(char *name);

struct function_text {
	char text[1024];
};

/* Without return type and parameters. A final @plt stays. */
struct function_text function_text_plain(const char *text);

/*
 * Drops the return type, the parameters, the insides of templates and the outer scopes, in that
 * order, until the name takes at most `room` columns after text_safe(). It may take 8 in any case.
 */
struct function_text function_text_shorten(const char *text, size_t room);
