#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"

void text_copy(char *to, size_t size, const char *from)
{
	size_t length = 0;

	/* Not strnlen(): once this is inlined, gcc warns of any bound beyond the source's size. */
	while (length < size - 1 && from[length])
		length++;
	memmove(to, from, length);
	to[length] = '\0';
}

void text_format(char *to, size_t size, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(to, size, format, args);
	va_end(args);
}

void text_append(char *to, size_t size, const char *format, ...)
{
	const size_t used = strnlen(to, size - 1);
	va_list args;

	va_start(args, format);
	vsnprintf(to + used, size - used, format, args);
	va_end(args);
}

bool text_equal(const char *a, const char *b)
{
	return *a == *b && strcmp(a, b) == 0;
}

bool text_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_is_glob(const char *text)
{
	return strpbrk(text, "*?[") != NULL;
}

void text_lower(char *text)
{
	for (; *text; text++)
		if (*text >= 'A' && *text <= 'Z')
			*text += 'a' - 'A';
}

char *text_trim(char *text)
{
	size_t length;

	text += strspn(text, " \t\r\n");
	length = strlen(text);
	while (length && strchr(" \t\r\n", text[length - 1]))
		text[--length] = '\0';
	return text;
}

uint64_t text_hash(uint64_t hash, const char *text)
{
	do
		hash = (hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15) + (uint8_t)*text + 1;
	while (*text++);
	return hash;
}

bool text_to_u64(const char *text, uint64_t *value)
{
	const bool hex = text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
	char *end;

	if (!isdigit((unsigned char)text[0]))
		return false;
	errno = 0;
	*value = strtoull(text, &end, hex ? 16 : 10);
	return !errno && !*end;
}

bool text_to_time(const char *text, uint64_t *ns)
{
	uint64_t seconds = 0, fraction = 0;

	for (int field = 0; field < 3; field++) {
		const size_t digits = strspn(text, "0123456789");

		if (digits > 10 || (!digits && (field || *text != '.' || !text[1])))
			return false;
		seconds = 60 * seconds + (digits ? strtoull(text, NULL, 10) : 0);
		text += digits;
		if (*text != ':' || field == 2)
			break;
		text++;
	}
	if (*text == '.')
		for (uint64_t unit = NS_PER_S / 10; isdigit((unsigned char)*++text); unit /= 10)
			fraction += unit * (uint64_t)(*text - '0');
	*ns = seconds * NS_PER_S + fraction;
	return !*text && seconds < UINT64_MAX / NS_PER_S;
}

size_t text_decode(const char *text, uint32_t *code_point)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;
	size_t length;
	uint32_t code;

	if (bytes[0] < 0x80) {
		*code_point = bytes[0];
		return 1;
	}
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
		return 0;
	length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
	code = bytes[0] & (0x7fU >> length);
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3fU);
	}
	if (code < smallest[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return 0;
	*code_point = code;
	return length;
}

static bool is_harmless(uint32_t code)
{
	const bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
	const bool reorders = code == 0x200e || code == 0x200f ||
			      (code >= 0x2028 && code <= 0x202e) ||
			      (code >= 0x2066 && code <= 0x2069);

	return !control && !reorders;
}

char *text_safe(char *to, size_t size, const char *from, bool ascii)
{
	size_t used = 0;

	while (*from) {
		uint32_t code = 0;
		const size_t length = text_decode(from, &code);
		const bool keep = length && is_harmless(code) && (!ascii || length == 1);

		if (used + (keep ? length : 4) >= size)
			break;
		if (keep) {
			memcpy(to + used, from, length);
			used += length;
			from += length;
		} else {
			used += (size_t)snprintf(to + used, 5, "\\x%02x", (unsigned char)*from++);
		}
	}
	to[used] = '\0';
	return to;
}

bool text_matches_safe(const char *text, const char *typed)
{
	for (; *text; text++) {
		char escape[5];

		if (*text == *typed) {
			typed++;
			continue;
		}
		if (*typed != '\\')
			return false;
		TEXT_FORMAT(escape, "\\x%02x", (unsigned char)*text);
		if (!text_starts_with(typed, escape))
			return false;
		typed += strlen(escape);
	}
	return !*typed;
}
