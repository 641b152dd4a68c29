#include "event/window_spec.h"

#include <errno.h>
#include <string.h>

#include "base/nearest.h"
#include "base/text.h"

static char *copy_part(const char *text, size_t length)
{
	char *part = alloc_array(length + 1, 1);

	memcpy(part, text, length);
	return part;
}

static size_t length_to_comma(const char *list)
{
	return strcspn(list, ",");
}

/* The commas of parse(int, char) and Map<K, V> divide nothing, and operator< opens no bracket. */
static size_t length_of_function(const char *list)
{
	size_t depth = 0, at = 0;

	while (list[at] && (depth || list[at] != ',')) {
		if (text_starts_with(list + at, "operator")) {
			at += strlen("operator");
			at += text_starts_with(list + at, ",(") ? 1 : strspn(list + at, "<=>-");
			continue;
		}
		if (strchr("(<[", list[at]))
			depth++;
		else if (strchr(")>]", list[at]) && depth &&
			 !(list[at] == '>' && list[at - 1] == '-'))
			depth--;
		at++;
	}
	return at;
}

/* These return what is wrong, or NULL. */
static const char *split_list(const char *list, size_t (*measure)(const char *list),
			      struct window_spec *spec)
{
	for (;;) {
		const size_t length = measure(list);

		if (!length)
			return "a name is missing";
		*VEC_PUSH(spec->names) = copy_part(list, length);
		if (!list[length])
			return NULL;
		list += length + 1;
	}
}

static const char *parse_list(const char *list, struct window_spec *spec)
{
	return split_list(list, length_to_comma, spec);
}

/*
 * A path may hold any colons. A name has them in pairs, or in a tag such as [abi:cxx11]. So the
 * last one that stands alone divides the two. NULL if there is none.
 */
static const char *find_divider(const char *rest)
{
	const char *divider = NULL;

	for (const char *at = rest; (at = strchr(at, ':')); at += strspn(at, ":"))
		if (strspn(at, ":") % 2 && !(at - rest >= 4 && text_starts_with(at - 4, "[abi:")))
			divider = at;
	return divider;
}

static const char *parse_functions(const char *rest, struct window_spec *spec)
{
	const char *divider = find_divider(rest);

	if (divider == rest)
		return "the binary is missing";
	if (divider)
		spec->binary = copy_part(rest, (size_t)(divider - rest));
	return split_list(divider ? divider + 1 : rest, length_of_function, spec);
}

static const char *parse_pair(const char *rest, struct window_spec *spec)
{
	const char *dots = strstr(rest, "..");
	const char *colon = strchr(rest, ':');
	const char *end;

	if (!dots || dots == rest || !dots[2])
		return "it needs two tracepoints";
	if (!colon || colon > dots)
		return "the first tracepoint needs its system";
	if (text_is_glob(rest) || strpbrk(rest, ",{}/"))
		return "each end is one tracepoint, named in full";
	end = dots + 2;
	*VEC_PUSH(spec->names) = copy_part(rest, (size_t)(dots - rest));
	/* The second may leave out a system that is the same. */
	*VEC_PUSH(spec->names) =
		alloc_printf("%.*s%s", strchr(end, ':') ? 0 : (int)(colon + 1 - rest), rest, end);
	return NULL;
}

/* A path may hold both colons and dots, so this works from the end. */
static const char *parse_usdt(const char *rest, struct window_spec *spec)
{
	const char *colon = strrchr(rest, ':');
	const char *start = colon ? colon + 1 : rest, *dots = strstr(start, "..");
	const char *divider = colon ? memrchr(rest, ':', (size_t)(colon - rest)) : NULL;
	const char *provider = divider ? divider + 1 : rest;

	if (!dots || dots == start || !dots[2])
		return "it needs two probes of one provider, which 'evtop list usdt:BINARY' shows";
	if (!colon || colon == provider || memchr(provider, '/', (size_t)(colon - provider)))
		return "the provider is missing";
	if (divider == rest)
		return "the binary is missing";
	if (text_is_glob(provider) || strchr(provider, ','))
		return "each end is one probe, named in full";
	if (divider)
		spec->binary = copy_part(rest, (size_t)(divider - rest));
	spec->provider = copy_part(provider, (size_t)(colon - provider));
	*VEC_PUSH(spec->names) = copy_part(start, (size_t)(dots - start));
	*VEC_PUSH(spec->names) = alloc_string(dots + 2);
	return NULL;
}

static const struct form {
	const char *word;
	const char *(*parse)(const char *rest, struct window_spec *spec);
	const char *bare; /* what the word alone stands for */
	const char *brief, *usage;
} forms[] = {
	[SPEC_SYSCALL] = { "syscall", parse_list, "", "syscall:NAME",
			   "syscall:NAME[,NAME] or 'syscall:*'" },
	[SPEC_FUNCTION] = { "func", parse_functions, "", "func:NAME",
			    "func:NAME or func:BINARY:NAME" },
	[SPEC_USDT] = { "usdt", parse_usdt, "", "usdt:PROVIDER:START..END",
			"usdt:[BINARY:]PROVIDER:START..END" },
	[SPEC_TRACEPOINTS] = { "tp", parse_pair, "", "tp:START..END",
			       "tp:SYSTEM:START..SYSTEM:END" },
	[SPEC_REGION] = { "region", parse_list, "*", "region", "region or region:GLOB[,GLOB]" },
};

bool window_spec_form(enum spec_kind kind, struct spec_form *form)
{
	if (kind >= ARRAY_LEN(forms))
		return false;
	TEXT_FORMAT(form->start, "%s%s", forms[kind].word, forms[kind].bare[0] ? "" : ":");
	form->usage = forms[kind].usage;
	return true;
}

static int refuse_kind(const char *text, size_t length, struct error *error)
{
	char *word = copy_part(text, length);
	struct nearest nearest = { .word = word };
	char advice[128] = "The kinds are";

	for (size_t kind = 0; kind < ARRAY_LEN(forms); kind++) {
		const bool last = kind == ARRAY_LEN(forms) - 1;

		nearest_offer(&nearest, forms[kind].word);
		TEXT_APPEND(advice, last ? " and %s." : kind ? ", %s" : " %s", forms[kind].brief);
	}
	error_describe(error, "--in: unknown kind of window '%s'", word);
	nearest_advise(&nearest, error, advice);
	free(word);
	return -EINVAL;
}

int window_spec_parse(const char *text, struct window_spec *spec, struct error *error)
{
	const size_t length = strcspn(text, ":");

	*spec = (struct window_spec){ 0 };
	for (size_t kind = 0; kind < ARRAY_LEN(forms); kind++) {
		const struct form *form = &forms[kind];
		const char *fault;

		if (strlen(form->word) != length || !text_starts_with(text, form->word))
			continue;
		spec->kind = (enum spec_kind)kind;
		fault = form->parse(text[length] ? text + length + 1 : form->bare, spec);
		if (!fault)
			return 0;
		error_describe(error, "--in '%.256s': %s", text, fault);
		error_advise(error, "Write %s.", form->usage);
		return -EINVAL;
	}
	return refuse_kind(text, length, error);
}

void window_spec_free(struct window_spec *spec)
{
	free(spec->binary);
	free(spec->provider);
	spec->binary = spec->provider = NULL;
	name_list_free(&spec->names);
}
