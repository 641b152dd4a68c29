#include "kernel/symbol/kallsyms.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"

/* The file gives no sizes, and leaves out some code that is generated at run time. */
enum {
	FUNCTION_BYTES_MAX = 256 << 10
};

struct kernel_symbol {
	uint64_t address;
	size_t name; /* its place in `names` */
};

/* Written once, by load(). */
static struct {
	VEC(struct kernel_symbol) symbols;
	VEC(char) names;
} table;

static int compare_addresses(const void *a, const void *b)
{
	const struct kernel_symbol *left = a, *right = b;

	return (left->address > right->address) - (left->address < right->address);
}

/* A line is "ADDRESS TYPE NAME". What follows a dot is the compiler's, as in schedule.part.0. */
static void add_line(char *line)
{
	const uint64_t address = strtoull(line, &line, 16);
	const size_t at = table.names.len;

	if (!address || strlen(line) < 4 || !strchr("tTwW", line[1]))
		return;
	const size_t length = strcspn(line + 3, ".\t\n ");

	*VEC_PUSH(table.symbols) = (struct kernel_symbol){ address, at };
	VEC_RESIZE(table.names, at + length + 1);
	memcpy(table.names.at + at, line + 3, length);
}

static void load(void)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	char line[1024];

	while (file && fgets(line, sizeof(line), file))
		add_line(line);
	if (file)
		fclose(file);
	VEC_SORT(table.symbols, compare_addresses);
}

bool kallsyms_are_shown(void)
{
	static pthread_once_t loaded = PTHREAD_ONCE_INIT;

	pthread_once(&loaded, load);
	return table.symbols.len != 0;
}

const char *kallsyms_function(uint64_t address, uint64_t *start)
{
	size_t low = 0;

	if (!kallsyms_are_shown())
		return NULL;
	for (size_t high = table.symbols.len; low < high;) {
		const size_t middle = (low + high) / 2;

		if (table.symbols.at[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low || address - table.symbols.at[low - 1].address >= FUNCTION_BYTES_MAX)
		return NULL;
	if (start)
		*start = table.symbols.at[low - 1].address;
	return table.names.at + table.symbols.at[low - 1].name;
}
