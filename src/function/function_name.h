/* The ways to write a function's name, and which functions a name means. It reads no file. */
#pragma once

#include <stdbool.h>

#include "base/nearest.h"

/* For the symbol of int app::Box<int>::get(char) const. All are untrusted. */
struct function_name {
	char *bare;       /* app::Box::get, which the instances of a template or generic share */
	char *instance;   /* app::Box<int>::get */
	char *parameters; /* (char) const; empty except in C++ */
};

/* The better of two fits has the higher value. */
enum name_fit {
	FIT_NONE,
	FIT_END_LOOSELY, /* as the next, but without C++'s const or Rust's trait */
	FIT_END,         /* the outer namespaces, types or packages were left out */
	FIT_WHOLE_LOOSELY,
	FIT_WHOLE,
};

/* From a name as it is shown. */
struct function_name function_name_of(const char *text);
void function_name_free(struct function_name *name);

/* Spaces do not count. */
enum name_fit function_name_fit(const struct function_name *name, const char *typed);
enum name_fit function_name_glob_fit(const struct function_name *name, const char *glob);

/* Whether they are instances of one function, or overloads of it. */
bool function_name_related(const struct function_name *a, const struct function_name *b);
/* Whether they are overloads, which only their parameters tell apart. */
bool function_name_overloads(const struct function_name *a, const struct function_name *b);

/* Offers a bare name, to be compared with and without its outer scopes. */
void function_name_suggest(const char *bare, struct nearest *nearest);
