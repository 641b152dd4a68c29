/* Which functions of one symbol table a name or a glob selects. It reads no file. */
#pragma once

#include "base/nearest.h"
#include "function/function_name.h"
#include "kernel/symbol/elf_file.h"

/* In the order in which they are tried. */
enum match_mode {
	MATCH_SYMBOL,
	MATCH_SOURCE_NAME,
	MATCH_GLOB,
};

/* A function as its author would count them, with all of its copies, versions and instances. */
struct function_match {
	char *name; /* selects this one alone, if it is typed; untrusted */
	VEC(const struct elf_symbol *) symbols;
};

typedef VEC(struct function_match) function_match_list;

struct function_name function_match_name(const char *symbol);

/*
 * In order of name. For a source name, the user's own functions come first, and if there is just
 * one, it comes alone. The result points into `symbols`.
 */
function_match_list function_match_find(const elf_symbol_list *symbols, const char *typed,
					enum match_mode mode);
void function_match_free(function_match_list *matches);

/* Offers the source names of all functions. */
void function_match_suggest(const elf_symbol_list *symbols, struct nearest *nearest);
