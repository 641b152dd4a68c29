/*
 * Text that is built in memory and written at once. A zeroed sheet is empty; free with VEC_FREE().
 */
#pragma once

#include <stdio.h>

#include "base/alloc.h"

typedef VEC(char) sheet;

void sheet_put(sheet *to, const char *text);
/* Pad with spaces to at least `width` bytes. */
void sheet_left(sheet *to, const char *text, size_t width);
void sheet_right(sheet *to, const char *text, size_t width);
/* Adds spaces until the sheet is `length` bytes long. */
void sheet_pad_to(sheet *to, size_t length);

/* Too slow for interval rows. */
void sheet_printf(sheet *to, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Untrusted text as text_safe() gives it, with any byte of `reserved` also written as \xNN. */
void sheet_put_safe(sheet *to, const char *text, const char *reserved);
/* Untrusted text as text_safe() gives it, fit to stand between JSON's quotes. */
void sheet_put_json(sheet *to, const char *text);

/* Writes the sheet and empties it. */
void sheet_write(sheet *from, FILE *out);
