/* Bounded strings, strict number parsing, and making untrusted bytes safe to show. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* These cut what does not fit, and always terminate. */
void text_copy(char *to, size_t size, const char *from);
void text_format(char *to, size_t size, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
void text_append(char *to, size_t size, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

#define TEXT_COPY(array, from) text_copy((array), sizeof(array), (from))
#define TEXT_FORMAT(array, ...) text_format((array), sizeof(array), __VA_ARGS__)
#define TEXT_APPEND(array, ...) text_append((array), sizeof(array), __VA_ARGS__)

bool text_equal(const char *a, const char *b);
bool text_starts_with(const char *text, const char *prefix);
bool text_is_glob(const char *text);

/* Cuts white space from both ends, in place. */
char *text_trim(char *text);

void text_lower(char *text);

/* Adds a text, with its end, to the hash of those before it, which starts as any number. */
uint64_t text_hash(uint64_t hash, const char *text);

/* The whole text must be the number: decimal, or hexadecimal after 0x. */
bool text_to_u64(const char *text, uint64_t *value);

/* Seconds, which may have a fraction, after any minutes and hours: 2.5, 1:30, 1:00:00.25. */
bool text_to_time(const char *text, uint64_t *ns);

/* Decodes one UTF-8 character and returns its length, or 0 if the bytes are not valid. */
size_t text_decode(const char *text, uint32_t *code_point);

/*
 * Copies `from`, writing as \xNN every byte of a control character, of a character that reorders
 * text, and of invalid UTF-8; with `ascii`, also every byte above 127. Returns `to`.
 * Four times the length of `from` always suffices.
 */
char *text_safe(char *to, size_t size, const char *from, bool ascii);

/* Whether `typed` is `text`, with any of its bytes written as text_safe() writes them. */
bool text_matches_safe(const char *text, const char *typed);

/* text_safe() into a buffer that lasts until the end of the enclosing block. */
#define TEXT_SAFE(from) text_safe((char[2048]){ 0 }, 2048, (from), false)
