#include "kernel/symbol/kallsyms.h"

#include <stdio.h>
#include <string.h>

/* The file gives no sizes, and leaves out some code that is generated at run time. */
enum {
	FUNCTION_BYTES_MAX = 256 << 10
};

static int compare_addresses(const void *a, const void *b)
{
	const struct kernel_symbol *left = a, *right = b;

	return (left->address > right->address) - (left->address < right->address);
}

/* A line is "ADDRESS TYPE NAME". What follows a dot is the compiler's, as in schedule.part.0. */
static void add_line(struct kallsyms *kallsyms, char *line)
{
	const uint64_t address = strtoull(line, &line, 16);
	const size_t at = kallsyms->names.len;

	if (!address || strlen(line) < 4 || !strchr("tTwW", line[1]))
		return;
	const size_t length = strcspn(line + 3, ".\t\n ");

	*VEC_PUSH(kallsyms->symbols) = (struct kernel_symbol){ address, at };
	VEC_RESIZE(kallsyms->names, at + length + 1);
	memcpy(kallsyms->names.at + at, line + 3, length);
}

static void load(struct kallsyms *kallsyms)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	char line[1024];

	(void)VEC_PUSH(kallsyms->names); /* marks it as loaded */
	while (file && fgets(line, sizeof(line), file))
		add_line(kallsyms, line);
	if (file)
		fclose(file);
	VEC_SORT(kallsyms->symbols, compare_addresses);
}

const struct kernel_symbol *kallsyms_symbol(struct kallsyms *kallsyms, uint64_t address)
{
	size_t low = 0, high;

	if (!kallsyms->names.len)
		load(kallsyms);
	for (high = kallsyms->symbols.len; low < high;) {
		const size_t middle = (low + high) / 2;

		if (kallsyms->symbols.at[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && address - kallsyms->symbols.at[low - 1].address < FUNCTION_BYTES_MAX
		       ? &kallsyms->symbols.at[low - 1]
		       : NULL;
}

const char *kallsyms_find(struct kallsyms *kallsyms, uint64_t address)
{
	const struct kernel_symbol *symbol = kallsyms_symbol(kallsyms, address);

	return symbol ? kallsyms->names.at + symbol->name : NULL;
}

void kallsyms_free(struct kallsyms *kallsyms)
{
	VEC_FREE(kallsyms->symbols);
	VEC_FREE(kallsyms->names);
}
