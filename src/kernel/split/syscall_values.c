#include "kernel/split/syscall_values.h"

#include <inttypes.h>

#include "base/text.h"

void syscall_values_print(enum split_source source, struct split_value value, char *to, size_t size)
{
	if (source == SPLIT_ERROR)
		text_format(to, size, "%" PRIu64, value.number);
	else
		text_format(to, size, "%.*s", (int)(value.number & BYTES_SIZE),
			    (const char *)value.bytes);
}
