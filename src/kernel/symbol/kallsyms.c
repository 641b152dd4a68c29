#include "kernel/symbol/kallsyms.h"

#include <errno.h>
#include <fnmatch.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/intern.h"
#include "base/text.h"

/* The file gives no sizes, and leaves out some code that is generated at run time. */
enum {
	FUNCTION_BYTES_MAX = 256 << 10
};

struct kernel_symbol {
	uint64_t address;
	uint32_t name, spelling; /* places in `names`: without and with the compiler's marks */
	uint32_t module;         /* its number in `modules` */
};

/* Written once, by load(). */
static struct {
	VEC(struct kernel_symbol) symbols, bounds; /* functions, and the ends of sections */
	VEC(char) names;
	struct intern modules;
} table;

static int compare_addresses(const void *a, const void *b)
{
	const struct kernel_symbol *left = a, *right = b;

	return (left->address > right->address) - (left->address < right->address);
}

static uint32_t add_name(const char *name, size_t length)
{
	const size_t at = table.names.len;

	VEC_RESIZE(table.names, at + length + 1);
	memcpy(table.names.at + at, name, length);
	return (uint32_t)at;
}

/*
 * A line is "ADDRESS TYPE NAME", and may end with a tab and "[MODULE]". What follows a dot is the
 * compiler's, as in schedule.part.0.
 */
static void add_line(char *line)
{
	const uint64_t address = strtoull(line, &line, 16);

	if (!address || strlen(line) < 4)
		return;
	const char *name = line + 3, *bracket = strchr(name, '['),
		   *module = bracket ? bracket + 1 : "";
	const bool is_function = strchr("tTwW", line[1]);

	if (!is_function && !text_starts_with(name, "__start_") &&
	    !text_starts_with(name, "__stop_"))
		return;
	const size_t length = strcspn(name, ".\t\n ");
	const uint32_t at = add_name(name, length);
	const struct kernel_symbol symbol = {
		address, at, name[length] == '.' ? add_name(name, strcspn(name, "\t\n ")) : at,
		intern_add(&table.modules, module, strcspn(module, "]"))
	};

	*(is_function ? VEC_PUSH(table.symbols) : VEC_PUSH(table.bounds)) = symbol;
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

int kallsyms_check(struct error *error)
{
	if (kallsyms_are_shown())
		return 0;
	if (!file_exists("/proc/kallsyms")) {
		error_describe(error, "this kernel does not name its functions");
		error_advise(error, "Boot one that was built with CONFIG_KALLSYMS.");
	} else if (file_read_number(0, "/proc/sys/kernel/kptr_restrict") > 1) {
		error_describe(error, "kptr_restrict 2 hides the kernel's addresses");
		error_advise(error, "To show them to root: sudo sysctl kernel.kptr_restrict=1");
	} else {
		error_describe(error, "the lack of CAP_SYSLOG hides the kernel's addresses");
		error_advise(error, "Use sudo, or add cap_syslog to evtop's capabilities.");
	}
	return -EACCES;
}

static const struct kernel_symbol *find_function(uint64_t address)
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
	return &table.symbols.at[low - 1];
}

const char *kallsyms_function(uint64_t address)
{
	const struct kernel_symbol *function = find_function(address);

	return function ? table.names.at + function->name : NULL;
}

const char *kallsyms_symbol(uint64_t address, uint64_t *start)
{
	const struct kernel_symbol *function = find_function(address);

	if (!function)
		return NULL;
	*start = function->address;
	return table.names.at + function->spelling;
}

const char *kallsyms_module(uint64_t address)
{
	const struct kernel_symbol *function = find_function(address);

	return function ? intern_key(&table.modules, function->module) : "";
}

bool kallsyms_find(const char *glob, uint64_t *address, uint64_t *size)
{
	for (size_t i = 0; kallsyms_are_shown() && i < table.symbols.len; i++) {
		const struct kernel_symbol *symbol = &table.symbols.at[i];

		if (fnmatch(glob, table.names.at + symbol->name, 0) != 0)
			continue;
		*address = symbol->address;
		*size = i + 1 < table.symbols.len ? symbol[1].address - symbol->address : 0;
		return true;
	}
	return false;
}

static uint64_t find_bound(const char *prefix, const char *section)
{
	VEC_EACH(bound, table.bounds) {
		const char *name = table.names.at + bound->name;

		if (text_starts_with(name, prefix) && text_equal(name + strlen(prefix), section) &&
		    !*intern_key(&table.modules, bound->module))
			return bound->address;
	}
	return 0;
}

bool kallsyms_section(const char *name, uint64_t *start, uint64_t *end)
{
	if (!kallsyms_are_shown() || !find_bound("__start_", name) || !find_bound("__stop_", name))
		return false;
	*start = find_bound("__start_", name);
	*end = find_bound("__stop_", name);
	return true;
}
