/*
 * Finds the part of a tracepoint's print format that shows one field. It works on the text, because
 * libtraceevent gives up on a whole format for one argument that it does not know.
 */
#pragma once

#include "base/alloc.h"

struct print_conversion {
	char *before;  /* the text since the last conversion */
	char *letters; /* without flags, width and length: "x", "s", "pI6c" */
	char *argument;
};

typedef VEC(struct print_conversion) print_format;

/* `text` is a whole format file. What cannot be understood is left out. */
print_format print_format_parse(const char *text);
void print_format_free(print_format *format);

/* The plainest conversion whose argument has that field and no other, or NULL. */
const struct print_conversion *print_format_find(const print_format *format, const char *field);

/*
 * If the format turns that field into words, returns the conversions that do and their arguments,
 * as a print format of their own, for the caller to free. Else NULL.
 */
char *print_format_naming(const print_format *format, const char *field);

/* Whether any argument passes that field to a function whose name has `part` in it. */
bool print_format_passes(const print_format *format, const char *field, const char *part);

/* The length of the C token at the start of `text`. That of an operator is 1. */
size_t print_format_token(const char *text);
