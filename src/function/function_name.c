#include "function/function_name.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"
#include "function/function_text.h"

enum {
	NAME_SIZE = 4096
};

struct function_name function_name_of(const char *text)
{
	const struct function_parts parts = function_text_parts(text);
	char *instance = alloc_printf("%.*s", (int)(parts.end - parts.start), text + parts.start);
	char *bare = alloc_string(instance);

	function_text_drop_brackets(bare);
	return (struct function_name){
		bare, instance, alloc_string(text[parts.end] == '(' ? text + parts.end : "")
	};
}

void function_name_free(struct function_name *name)
{
	free(name->bare);
	free(name->instance);
	free(name->parameters);
}

/* Whether a namespace, a type, a package or a folder of a package's path ends just before `at`. */
static bool starts_part(const char *name, const char *at)
{
	return at > name && strchr(":./", at[-1]) && *at != ':';
}

/* Takes the first `length` bytes of `text` off the end of `typed`, as far as `typed` reaches. */
static bool match_back(const char *text, size_t *length, const char *typed, size_t *left)
{
	for (;;) {
		while (*left && typed[*left - 1] == ' ')
			--*left;
		while (*left && *length && text[*length - 1] == ' ')
			--*length;
		if (!*left || !*length)
			return true;
		if (text[--*length] != typed[--*left])
			return false;
	}
}

static enum name_fit fit_of(const char *path, const char *parameters, size_t parameters_length,
			    bool drops_trait, const char *typed)
{
	const bool anchored = text_starts_with(typed, "::");
	const char *wanted = anchored ? typed + 2 : typed;
	size_t left = strlen(wanted), length = strlen(path);
	const bool loosely = drops_trait || (parameters_length && parameters[parameters_length]);

	if (!match_back(parameters, &parameters_length, wanted, &left) || !left ||
	    !match_back(path, &length, wanted, &left) || left)
		return FIT_NONE;
	if (!length)
		return loosely ? FIT_WHOLE_LOOSELY : FIT_WHOLE;
	if (anchored || !starts_part(path, path + length))
		return FIT_NONE;
	return loosely ? FIT_END_LOOSELY : FIT_END;
}

/* Go's main.(*Stack).Push as main.Stack.Push, which needs no quotes in a shell. */
static const char *without_receiver_marks(const char *bare, char to[NAME_SIZE])
{
	const char *open = strstr(bare, ".(*"), *close = open ? strchr(open, ')') : NULL;

	if (!close)
		return bare;
	text_format(to, NAME_SIZE, "%.*s.%.*s%s", (int)(open - bare), bare, (int)(close - open - 3),
		    open + 3, close + 1);
	return to;
}

/*
 * In Rust, two traits can each give a type a method of one name: <Point as Debug>::fmt, or in
 * another module, <impl Debug for Point>::fmt.
 */
static const char *trait_of(const struct function_name *name, size_t *length)
{
	const char *trait = strstr(name->instance, name->instance[0] == '<' ? " as " : "<impl ");
	const char *end = trait ? strstr(trait, ">::") : NULL;

	*length = end ? (size_t)(end - trait) : 0;
	return end ? trait : "";
}

enum name_fit function_name_fit(const struct function_name *name, const char *typed)
{
	char plain[NAME_SIZE];
	const char *const paths[] = { name->instance, name->bare,
				      without_receiver_marks(name->bare, plain) };
	const char *close = strrchr(name->parameters, ')');
	const size_t lengths[] = { 0, close ? (size_t)(close + 1 - name->parameters) : 0,
				   strlen(name->parameters) };
	enum name_fit best = FIT_NONE;
	size_t trait_length;

	trait_of(name, &trait_length);
	for (size_t i = 0; i < ARRAY_LEN(paths); i++) {
		for (size_t j = 0; j < ARRAY_LEN(lengths); j++) {
			const enum name_fit fit = fit_of(paths[i], name->parameters, lengths[j],
							 i && trait_length, typed);

			best = MAX(best, fit);
		}
	}
	return best;
}

/* pars* means app::parse as much as parse, but main.* is not about runtime.main.func1. */
static enum name_fit glob_fit_of(const char *path, const char *parameters, const char *glob)
{
	const bool anchored = text_starts_with(glob, "::");
	char text[NAME_SIZE];

	TEXT_FORMAT(text, "%s%s", path, parameters);
	if (!fnmatch(anchored ? glob + 2 : glob, text, 0))
		return FIT_WHOLE;
	for (size_t at = 1; !anchored && text[at - 1] && path[at - 1]; at++)
		if (starts_part(text, text + at) && !fnmatch(glob, text + at, 0))
			return strpbrk(glob, ":.") ? FIT_END : FIT_WHOLE;
	return FIT_NONE;
}

/* Types are left out unless the glob has them: *parse* does not mean vector<parser>::size. */
enum name_fit function_name_glob_fit(const struct function_name *name, const char *glob)
{
	char plain[NAME_SIZE];
	const char *const paths[] = { name->bare, without_receiver_marks(name->bare, plain),
				      strchr(glob, '<') ? name->instance : name->bare };
	enum name_fit best = FIT_NONE;

	for (size_t i = 0; i < ARRAY_LEN(paths); i++) {
		if (i && paths[i] == name->bare)
			continue;
		const enum name_fit fit =
			glob_fit_of(paths[i], strchr(glob, '(') ? name->parameters : "", glob);

		best = MAX(best, fit);
	}
	return best;
}

bool function_name_related(const struct function_name *a, const struct function_name *b)
{
	size_t a_length, b_length;

	if (!text_equal(a->bare, b->bare))
		return false;
	const char *a_trait = trait_of(a, &a_length), *b_trait = trait_of(b, &b_length);

	return a_length == b_length && !memcmp(a_trait, b_trait, a_length);
}

bool function_name_overloads(const struct function_name *a, const struct function_name *b)
{
	return text_equal(a->instance, b->instance) && !text_equal(a->parameters, b->parameters);
}

void function_name_suggest(const char *bare, struct nearest *nearest)
{
	nearest_offer(nearest, bare);
	for (const char *at = bare; (at = strpbrk(at, ":./"));) {
		at += strspn(at, ":./");
		nearest_offer_as(nearest, at, bare);
	}
}
