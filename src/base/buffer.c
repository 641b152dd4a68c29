#include "base/buffer.h"

#include <stdarg.h>
#include <string.h>

#include "base/text.h"

/* Lengthens the buffer and returns the new part. */
static inline char *extend(buffer *to, size_t length)
{
	if (!to->at || to->len + length > to->cap)
		to->at = alloc_grow(to->at, to->len, &to->cap, to->len + length + 1, 1);
	to->len += length;
	return to->at + to->len - length;
}

void buffer_put(buffer *to, const char *text)
{
	/* Fields are a few bytes long, too short to be worth a call each to strlen and memcpy. */
	while (*text) {
		char *at = to->at;
		size_t length = to->len;

		for (const size_t room = to->cap; *text && length < room; text++)
			at[length++] = *text;
		to->len = length;
		if (*text)
			*extend(to, 1) = *text++;
	}
}

void buffer_put_bytes(buffer *to, const char *bytes, size_t length)
{
	memcpy(extend(to, length), bytes, length);
}

void buffer_pad_to(buffer *to, size_t length)
{
	const size_t missing = length > to->len ? length - to->len : 0;

	memset(extend(to, missing), ' ', missing);
}

void buffer_left(buffer *to, const char *text, size_t width)
{
	const size_t end = to->len + width;

	buffer_put(to, text);
	buffer_pad_to(to, end);
}

void buffer_right(buffer *to, const char *text, size_t width)
{
	buffer_pad_to(to, to->len + width - strnlen(text, width));
	buffer_put(to, text);
}

void buffer_printf(buffer *to, const char *format, ...)
{
	char text[BUFFER_SAFE_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	buffer_put(to, text);
}

void buffer_put_safe(buffer *to, const char *text, const char *reserved)
{
	bool ascii = false;
	char safe[BUFFER_SAFE_SIZE];
	const char *plain = text;

	while (*plain >= ' ' && *plain <= '~' && !(*reserved && strchr(reserved, *plain)))
		plain++;
	if (!*plain) {
		buffer_put(to, text);
		return;
	}
	/* Escaping only some bytes of a character would leave invalid UTF-8. */
	for (const char *at = reserved; *at; at++)
		ascii |= (unsigned char)*at > 127;
	for (const char *at = text_safe(safe, sizeof(safe), text, ascii); *at; at++)
		if (*reserved && strchr(reserved, *at))
			buffer_printf(to, "\\x%02x", (unsigned char)*at);
		else
			*extend(to, 1) = *at;
}

void buffer_write(buffer *from, FILE *out)
{
	if (from->len)
		fwrite(from->at, 1, from->len, out);
	from->len = 0;
}
