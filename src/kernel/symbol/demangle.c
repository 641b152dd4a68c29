#include "kernel/symbol/demangle.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/dynlib.h"
#include "base/text.h"

/* NOLINTNEXTLINE(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): the C++ ABI's */
char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status);

#define LIBSTDCXX_FUNCTIONS(F) F(__cxa_demangle)
DYNLIB_DECLARE(libstdcxx, LIBSTDCXX_FUNCTIONS);
DYNLIB_DEFINE(libstdcxx, LIBSTDCXX_FUNCTIONS, "libstdc++.so.6", "libstdc++6");

/* Other dots stay: they join the parts of a name in Go. */
static size_t length_without_suffixes(const char *symbol)
{
	static const char *const marks[] = { ".cold",       ".constprop", ".isra", ".llvm",
					     ".localalias", ".lto_priv",  ".part" };
	size_t length = strcspn(symbol, "@");

	for (size_t i = 0; i < ARRAY_LEN(marks); i++) {
		const char *mark = strstr(symbol, marks[i]);

		if (mark && strchr(".", mark[strlen(marks[i])]))
			length = MIN(length, (size_t)(mark - symbol));
	}
	return length;
}

void demangle(char *to, size_t size, const char *symbol)
{
	char plain[1024], *readable = NULL;
	int status;

	text_copy(plain, MIN(sizeof(plain), length_without_suffixes(symbol) + 1), symbol);
	if (text_starts_with(plain, "_Z") && !libstdcxx_load(NULL))
		readable = libstdcxx.__cxa_demangle(plain, NULL, NULL, &status);
	text_copy(to, size, readable ? readable : plain);
	free(readable);
}
