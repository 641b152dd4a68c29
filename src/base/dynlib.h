/*
 * Libraries that are loaded at their first use. Linking libbpf and libdw, with what they need in
 * turn, would add a quarter to the time that a plain `evtop stat` takes.
 *
 *	#define LIBZ_FUNCTIONS(F) F(compress) F(uncompress)
 *	DYNLIB_DECLARE(libz, LIBZ_FUNCTIONS);
 *	DYNLIB_DEFINE(libz, LIBZ_FUNCTIONS, "libz.so.1", "zlib1g");
 *
 * Once libz_load(error) has returned 0, libz.compress(...) calls the function, with its own type.
 * Any thread may call libz_load(), as often as it likes: only the first call does the work.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "base/error.h"

struct dynlib_function {
	const char *name; /* NULL ends a list */
	void *pointer;    /* the variable that receives its address */
};

struct dynlib {
	const char *file;
	const char *package;  /* Debian's */
	pthread_mutex_t lock; /* for the rest */
	bool tried;
	int code;
	struct error error;
};

/* Finds all of its functions, or fails. A library is never unloaded. `error` may be NULL. */
int dynlib_resolve(struct dynlib *library, const struct dynlib_function *functions,
		   struct error *error);

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names that are being declared */
#define DYNLIB_POINTER(function) __typeof__(function) *function;
#define DYNLIB_ENTRY(function) { #function, &pointers->function },

#define DYNLIB_DECLARE(name, FUNCTIONS)                                                            \
	int name##_load(struct error *error);                                                      \
	extern struct name##_functions {                                                           \
		FUNCTIONS(DYNLIB_POINTER)                                                          \
	} name

#define DYNLIB_DEFINE(name, FUNCTIONS, file_name, package_name)                                    \
	int name##_load(struct error *error)                                                       \
	{                                                                                          \
		struct name##_functions *const pointers = &name;                                   \
		const struct dynlib_function functions[] = { FUNCTIONS(DYNLIB_ENTRY){ 0 } };       \
		static struct dynlib library = { .file = file_name,                                \
						 .package = package_name,                          \
						 .lock = PTHREAD_MUTEX_INITIALIZER };              \
                                                                                                   \
		return dynlib_resolve(&library, functions, error);                                 \
	}                                                                                          \
	struct name##_functions name
/* NOLINTEND(bugprone-macro-parentheses) */
