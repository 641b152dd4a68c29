/* Tells the user's own code from that of their language's runtime and of the system. Pure. */
#pragma once

#include <stdbool.h>

#include "function/function_text.h"

/* A cause's site is the innermost frame of the highest rank. */
enum code_owner {
	OWNER_C_LIBRARY,
	OWNER_RUNTIME,
	OWNER_LIBRARY, /* another that came with the system, or from a package manager */
	OWNER_PROGRAM,
};

/* By the path of what is mapped. `is_executable` if it is the process's own program. */
enum code_owner code_owner_of_object(const char *path, bool is_executable);

/*
 * For a function in an object of the program's, into which a runtime may have been linked or
 * inlined. `function` is as demangle() gives it. `source` is its file's path, or NULL.
 */
enum code_owner code_owner_of_function(const char *function, const char *source);

/*
 * Some functions of a runtime do nothing but call a lambda or a closure, which the compiler then
 * inlines. Returns the name of that, or an empty text for any other function.
 */
struct function_text code_owner_wrapped(const char *function);
