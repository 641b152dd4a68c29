#include "kernel/resolve/function_match.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "function/code_owner.h"
#include "kernel/symbol/demangle.h"

enum {
	NAME_SIZE = 4096
};

struct candidate {
	const struct elf_symbol *symbol;
	struct function_name name;
	bool taken;
};

typedef VEC(struct candidate) candidate_list;

struct function_name function_match_name(const char *symbol)
{
	char bare[NAME_SIZE], instance[NAME_SIZE], whole[NAME_SIZE];
	const char *parameters = "";

	demangle_bare(bare, sizeof(bare), symbol);
	demangle_instance(instance, sizeof(instance), symbol);
	demangle(whole, sizeof(whole), symbol);
	/* A template's return type comes first, and may hold the name too. */
	for (const char *at = whole; *instance && !*parameters && (at = strstr(at, instance)); at++)
		if (at[strlen(instance)] == '(')
			parameters = at + strlen(instance);
	return (struct function_name){ alloc_string(bare), alloc_string(instance),
				       alloc_string(parameters) };
}

/* A stub only leads to the function, which is in another file. */
static bool is_function(const struct elf_symbol *symbol)
{
	return symbol->defined && (symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC) &&
	       !strstr(symbol->name, "@plt");
}

static bool is_part(const char *symbol)
{
	return demangle_stem(symbol).role >= SYMBOL_CALLED_PART;
}

/* Whether the symbol is `name` in some version, or a compiler's whole copy of it. */
static bool is_named(const struct elf_symbol *symbol, const char *name)
{
	if (!text_starts_with(symbol->name, name))
		return false;
	const char *rest = symbol->name + strlen(name);

	if (*rest == '.')
		return demangle_stem(symbol->name).length <= strlen(name) && !is_part(symbol->name);
	return !*rest || *rest == '@';
}

/* The source has no name for a piece of a function, nor for C++'s thunks and their like. */
static bool has_source_name(const struct elf_symbol *symbol)
{
	return is_function(symbol) && !is_part(symbol->name) &&
	       !text_starts_with(symbol->name, "_ZT") && !text_starts_with(symbol->name, "_ZG");
}

/* The code that marks regions is compiled into the program, from the files of src/include. */
static bool marks_regions(const char *bare)
{
	return text_starts_with(bare, "evtop_") || text_starts_with(bare, "evtop::") ||
	       text_starts_with(bare, "evtop.") || strstr(bare, "::evtop::") ||
	       strstr(bare, "/evtop.");
}

static enum name_fit fit_of(const struct candidate *candidate, const char *typed,
			    enum match_mode mode)
{
	const bool mangled = text_starts_with(typed, "_Z") || text_starts_with(typed, "_R");

	if (mode == MATCH_SOURCE_NAME)
		return function_name_fit(&candidate->name, typed);
	if (marks_regions(candidate->name.bare))
		return FIT_NONE;
	if (mangled && !fnmatch(typed, candidate->symbol->name, 0))
		return FIT_WHOLE;
	return function_name_glob_fit(&candidate->name, typed);
}

static void clear_candidates(candidate_list *candidates)
{
	VEC_EACH(candidate, *candidates)
		function_name_free(&candidate->name);
	VEC_FREE(*candidates);
}

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	int order = strcmp(a->name.bare, b->name.bare);

	if (!order)
		order = strcmp(a->name.instance, b->name.instance);
	return order ? order : strcmp(a->name.parameters, b->name.parameters);
}

/*
 * The function's own name, which every mangling holds letter for letter. Looking for that first
 * spares a large program seconds of demangling. It is empty wherever that could miss a function:
 * operators and some classes of std have codes instead.
 */
static char *literal_part(const char *typed)
{
	const char *end = strchrnul(typed, '('), *start = end;

	while (start > typed && (isalnum((unsigned char)start[-1]) || start[-1] == '_'))
		start--;
	if ((start > typed && !strchr(":./", start[-1])) || strpbrk(typed, "<[") ||
	    strstr(typed, "operator") || strstr(typed, "allocator") || strstr(typed, "basic_"))
		start = end;
	return alloc_printf("%.*s", (int)(end - start), start);
}

/* Only the best fits are kept, so that parse(int) can be told from app::parse(int). */
static candidate_list find_candidates(const elf_symbol_list *symbols, const char *typed,
				      enum match_mode mode)
{
	candidate_list candidates = { 0 };
	enum name_fit best = FIT_NONE;
	char *literal = literal_part(mode == MATCH_GLOB ? "" : typed);

	VEC_EACH(symbol, *symbols) {
		if (!strstr(symbol->name, literal) || !has_source_name(symbol))
			continue;
		struct candidate candidate = { symbol, function_match_name(symbol->name), false };
		const enum name_fit fit = fit_of(&candidate, typed, mode);

		if (fit > best) {
			clear_candidates(&candidates);
			best = fit;
		}
		if (fit && fit == best)
			*VEC_PUSH(candidates) = candidate;
		else
			function_name_free(&candidate.name);
	}
	free(literal);
	VEC_SORT(candidates, compare_candidates);
	return candidates;
}

/* Takes `first`, and those up to `end` that are the same function. All have one bare name. */
static struct function_match take_function(struct candidate *first, const struct candidate *end,
					   bool overloaded, bool alone)
{
	struct function_match match = { 0 };
	bool one_instance = true;

	for (struct candidate *other = first; other < end; other++) {
		if (other->taken || !function_name_related(&first->name, &other->name) ||
		    (overloaded && !text_equal(first->name.parameters, other->name.parameters)))
			continue;
		other->taken = true;
		one_instance &= text_equal(first->name.instance, other->name.instance);
		*VEC_PUSH(match.symbols) = other->symbol;
	}
	match.name = alloc_printf("%s%s",
				  alone && !(overloaded && one_instance) ? first->name.bare
									 : first->name.instance,
				  overloaded ? first->name.parameters : "");
	return match;
}

static void add_functions(function_match_list *matches, struct candidate *first,
			  const struct candidate *end)
{
	bool overloaded = false, alone = true;

	for (const struct candidate *at = first + 1; at < end; at++) {
		overloaded |= function_name_overloads(&at[-1].name, &at->name);
		alone &= function_name_related(&first->name, &at->name);
	}
	for (struct candidate *at = first; at < end; at++)
		if (!at->taken)
			*VEC_PUSH(*matches) = take_function(at, end, overloaded, alone);
}

static function_match_list find_symbol(const elf_symbol_list *symbols, const char *name)
{
	struct function_match match = { 0 };
	function_match_list matches = { 0 };

	VEC_EACH(symbol, *symbols)
		if (is_function(symbol) && is_named(symbol, name))
			*VEC_PUSH(match.symbols) = symbol;
	if (match.symbols.len) {
		match.name = alloc_string(name);
		*VEC_PUSH(matches) = match;
	}
	return matches;
}

static bool is_users(const struct function_match *match)
{
	char name[NAME_SIZE];

	demangle(name, sizeof(name), match->symbols.at[0]->name);
	return code_owner_of_function(name, NULL) == OWNER_PROGRAM;
}

/* A runtime that is linked in has many a parse and push, and the user seldom means those. */
static function_match_list prefer_users(function_match_list matches)
{
	function_match_list users = { 0 }, others = { 0 };

	VEC_EACH(match, matches) {
		function_match_list *list = is_users(match) ? &users : &others;

		*VEC_PUSH(*list) = *match;
	}
	VEC_FREE(matches);
	if (users.len == 1)
		function_match_free(&others);
	VEC_EACH(match, others)
		*VEC_PUSH(users) = *match;
	VEC_FREE(others);
	return users;
}

function_match_list function_match_find(const elf_symbol_list *symbols, const char *typed,
					enum match_mode mode)
{
	function_match_list matches = { 0 };

	if (mode == MATCH_SYMBOL)
		return find_symbol(symbols, typed);
	candidate_list candidates = find_candidates(symbols, typed, mode);

	for (size_t first = 0, end = 0; first < candidates.len; first = end) {
		while (end < candidates.len &&
		       text_equal(candidates.at[first].name.bare, candidates.at[end].name.bare))
			end++;
		add_functions(&matches, &candidates.at[first], &candidates.at[end]);
	}
	clear_candidates(&candidates);
	return mode == MATCH_SOURCE_NAME ? prefer_users(matches) : matches;
}

void function_match_free(function_match_list *matches)
{
	VEC_EACH(match, *matches) {
		free(match->name);
		VEC_FREE(match->symbols);
	}
	VEC_FREE(*matches);
}

void function_match_suggest(const elf_symbol_list *symbols, struct nearest *nearest)
{
	char name[sizeof(nearest->best)];

	VEC_EACH(symbol, *symbols) {
		if (!has_source_name(symbol))
			continue;
		demangle_bare(name, sizeof(name), symbol->name);
		function_name_suggest(name, nearest);
	}
}
