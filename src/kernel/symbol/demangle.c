#include "kernel/symbol/demangle.h"

#include <ctype.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>

/* Or libiberty.h declares basename() in its own way. */
#define HAVE_DECL_BASENAME 1
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

#include "base/alloc.h"
#include "base/clock.h"
#include "base/cpu_limit.h"
#include "base/text.h"
#include "function/function_text.h"

#define PLT_SUFFIX "@plt"
#define CPU_LIMIT_NS (20 * NS_PER_MS)

enum {
	NAME_SIZE = 8192,
	TIMEOUTS_MAX = 8,
	STACK_BYTES_MAX = 512 << 10,
	HARMLESS_CXX_LENGTH = 80, /* too short to nest deeply */
};

struct demangling {
	const char *symbol;
	int options;
	char *to;
	size_t size, length;
	bool succeeded;
	jmp_buf when_full;
};

static bool ends_with(const char *text, size_t length, const char *end)
{
	return length > strlen(end) && !memcmp(text + length - strlen(end), end, strlen(end));
}

/* Takes the last mark off `length`. Other dots stay: they join the parts of a name in Go. */
static bool take_mark(const char *symbol, size_t *length, enum symbol_role *role)
{
	/* A number follows those that end in a dot. */
	static const struct {
		const char *text;
		enum symbol_role role;
	} marks[] = {
		{ ".cold", SYMBOL_COLD_PART },      { ".cold.", SYMBOL_COLD_PART },
		{ ".part.", SYMBOL_CALLED_PART },   { ".constprop.", SYMBOL_COPY },
		{ ".isra.", SYMBOL_COPY },          { ".llvm.", SYMBOL_ORIGINAL },
		{ ".localalias", SYMBOL_ORIGINAL }, { ".localalias.", SYMBOL_ORIGINAL },
		{ ".lto_priv.", SYMBOL_ORIGINAL },
	};
	size_t number = *length;

	while (number && isdigit((unsigned char)symbol[number - 1]))
		number--;
	if (!number || (symbol[number - 1] == '.') != (number < *length))
		return false;
	for (size_t i = 0; i < ARRAY_LEN(marks); i++) {
		if (!ends_with(symbol, number, marks[i].text))
			continue;
		*length = number - strlen(marks[i].text);
		*role = MAX(*role, marks[i].role);
		return true;
	}
	return false;
}

struct symbol_stem demangle_stem(const char *symbol)
{
	struct symbol_stem stem = { strcspn(symbol, "@"), SYMBOL_ORIGINAL };

	while (take_mark(symbol, &stem.length, &stem.role))
		continue;
	return stem;
}

/* A name that refers back to its own parts can double in length with every few bytes. */
static void take_piece(const char *piece, size_t length, void *context)
{
	struct demangling *job = context;
	const size_t taken = MIN(length, job->size - 1 - job->length);
	bool is_ascii = true;

	if (taken) /* an empty piece may be NULL */
		memcpy(job->to + job->length, piece, taken);
	job->length += taken;
	for (size_t i = 0; taken < length && i < length; i++)
		is_ascii &= isascii(piece[i]) != 0;
	/* The library has yet to free an identifier that it has decoded from Punycode. */
	if (taken < length && (is_ascii || job->symbol[1] != 'R'))
		longjmp(job->when_full, 1);
}

/* Rust comes first, since its older names are also valid in C++. */
static void run_library(void *context)
{
	struct demangling *job = context;

	if (setjmp(job->when_full) ||
	    rust_demangle_callback(job->symbol, job->options, take_piece, job)) {
		job->succeeded = true;
		return;
	}
	job->length = 0;
	job->succeeded = cplus_demangle_v3_callback(job->symbol, job->options, take_piece, job);
}

/*
 * The library bounds its depth, but can work for years and print nothing: when it searches nested
 * C++ types for a parameter pack, and when it counts through the lifetimes of Rust's for<...>.
 */
static bool may_stall(const char *symbol)
{
	return symbol[1] == 'R' ? strstr(symbol, "FG") || strstr(symbol, "DG")
				: strlen(symbol) > HARMLESS_CXX_LENGTH;
}

/* Such an identifier starts with a u and its length. */
static bool may_have_punycode(const char *symbol)
{
	for (const char *at = symbol; symbol[1] == 'R' && (at = strchr(at, 'u')); at++)
		if (isdigit((unsigned char)at[1]))
			return true;
	return false;
}

/* The library decodes Punycode on the heap, and a jump out of malloc() would leave that locked. */
static void run_with_limit(struct demangling *job)
{
	/* Of the whole process, since one file can hold any number of such symbols. */
	static atomic_uint timeouts;

	if (timeouts < TIMEOUTS_MAX && !may_have_punycode(job->symbol) &&
	    !cpu_limit_call(run_library, job, CPU_LIMIT_NS))
		timeouts++;
}

/* For C++, the library puts up to 64 bytes on the stack for each template and reference. */
static bool fits_stack(const char *symbol)
{
	size_t templates = 0, references = 0;

	for (; *symbol; symbol++) {
		templates += *symbol == 'I';
		references += *symbol == 'R' || *symbol == 'O';
	}
	return templates * references * 64 <= STACK_BYTES_MAX;
}

static void demangle_with(char *to, size_t size, const char *symbol, int options)
{
	char plain[NAME_SIZE];
	struct demangling job = { .symbol = plain, .options = options, .to = to, .size = size };

	text_copy(plain, MIN(sizeof(plain), demangle_stem(symbol).length + 1), symbol);
	if ((text_starts_with(plain, "_Z") && fits_stack(plain)) || text_starts_with(plain, "_R")) {
		if (may_stall(plain))
			run_with_limit(&job);
		else
			run_library(&job);
	}
	if (job.succeeded && job.length)
		to[job.length] = '\0';
	else
		text_copy(to, size, plain);
}

static void keep_plt_suffix(char *to, size_t size, const char *symbol)
{
	if (ends_with(symbol, strlen(symbol), PLT_SUFFIX))
		text_append(to, size, PLT_SUFFIX);
}

void demangle(char *to, size_t size, const char *symbol)
{
	demangle_with(to, size, symbol, DMGL_PARAMS | DMGL_ANSI);
	keep_plt_suffix(to, size, symbol);
}

void demangle_bare(char *to, size_t size, const char *symbol)
{
	char name[NAME_SIZE];

	demangle_with(name, sizeof(name), symbol, DMGL_NO_OPTS);
	function_text_drop_brackets(name);
	text_copy(to, size, name);
	keep_plt_suffix(to, size, symbol);
}

void demangle_instance(char *to, size_t size, const char *symbol)
{
	demangle_with(to, size, symbol, DMGL_NO_OPTS);
	keep_plt_suffix(to, size, symbol);
}
