/*
 * Text that is built in memory and written at once. A zeroed buffer is empty; free with VEC_FREE().
 */
#pragma once

#include <stdio.h>

#include "base/alloc.h"

enum {
	BUFFER_SAFE_SIZE = 4096 /* holds the longest untrusted text, a command line, escaped */
};

typedef VEC(char) buffer;

void buffer_put(buffer *to, const char *text);
void buffer_put_bytes(buffer *to, const char *bytes, size_t length);
/* Pad with spaces to at least `width` bytes. */
void buffer_left(buffer *to, const char *text, size_t width);
void buffer_right(buffer *to, const char *text, size_t width);
/* Adds spaces until the buffer is `length` bytes long. */
void buffer_pad_to(buffer *to, size_t length);

/* Too slow for interval rows. */
void buffer_printf(buffer *to, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Untrusted text as text_safe() gives it, with any byte of `reserved` also written as \xNN. */
void buffer_put_safe(buffer *to, const char *text, const char *reserved);

/* Writes the buffer and empties it. */
void buffer_write(buffer *from, FILE *out);
