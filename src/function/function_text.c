#include "function/function_text.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"

#define ELLIPSIS "..."
#define PLT_SUFFIX "@plt"

enum {
	LEAST_ROOM = 8,
	TEMPLATE_LEVELS = 2, /* the most that are kept of a name that has to lose some */
};

/* Of C++'s operator<< and its like, whose brackets enclose nothing. 0 if there is none at `at`. */
static size_t operator_length(const char *name, const char *at)
{
	const size_t word = strlen("operator");

	if (!text_starts_with(at, "operator") || (at > name && at[-1] != ':'))
		return 0;
	if (text_starts_with(at + word, " new[]") || text_starts_with(at + word, " delete[]"))
		return strcspn(at, "]") + 1;
	return word + (at[word] == '[' ? strspn(at + word, "[]") : strspn(at + word, "<=>-"));
}

/* Where the brackets that are open at `at` have closed. */
static const char *after_closing(const char *at)
{
	size_t depth = 1, parentheses = 0;

	for (; *at && depth; at++) {
		if (*at == '(')
			parentheses++;
		else if (*at == ')' && parentheses)
			parentheses--;
		else if (*at == '-' && at[1] == '>')
			at++;
		else if (!parentheses && strchr("<[", *at))
			depth++;
		else if (!parentheses && strchr(">]", *at))
			depth--;
	}
	return at;
}

/* Rust puts the type of a method in brackets, <Stack<T> as Drop>::drop, and that type stays. */
void function_text_drop_brackets(char *name)
{
	bool in_type = name[0] == '<';
	const char *from = name + in_type;
	char *to = name;

	while (*from) {
		const size_t kept = operator_length(name, from);

		if (kept) {
			to = (char *)memmove(to, from, kept) + kept;
			from += kept;
		} else if (in_type && (*from == '>' || text_starts_with(from, " as "))) {
			from = after_closing(from);
			in_type = false;
		} else if (text_starts_with(from, "::<") || text_starts_with(from, " <")) {
			from = after_closing(strchr(from, '<') + 1);
		} else if (*from == '<' || (*from == '[' && !in_type)) {
			from = after_closing(from + 1);
		} else {
			*to++ = *from++;
		}
	}
	*to = '\0';
}

/* Between parentheses, < and > may be comparisons. NULL if the bracket is never closed. */
static const char *find_closing(const char *open)
{
	size_t depth = 0, parentheses = 0;

	for (const char *at = open; *at; at++) {
		const size_t operator_size = operator_length(open, at);

		if (operator_size)
			at += operator_size - 1;
		else if (*at == '-' && at[1] == '>')
			at++;
		else if (*at == '(')
			parentheses++;
		else if (*at == ')' && parentheses)
			parentheses--;
		else if (!parentheses && strchr("<[{", *at))
			depth++;
		else if (!parentheses && depth && strchr(">]}", *at))
			depth--;
		if (!depth && !parentheses)
			return at;
	}
	return NULL;
}

const char *function_text_skip_brackets(const char *open)
{
	const char *closing = find_closing(open);

	return closing ? closing + 1 : open + strlen(open);
}

/* V8 writes "JS:*fib /srv/app.js:1:36". A function with no name has only its position. */
static bool find_v8_parts(const char *text, struct function_parts *parts)
{
	const char *at = text;

	while (isalpha((unsigned char)*at))
		at++;
	if (at == text || *at != ':' || at[1] == ':')
		return false;
	at += 1 + strspn(at + 1, "*^~+");
	const char *space = strrchr(at, ' ');

	if (space && space > at)
		*parts = (struct function_parts){ (size_t)(at - text), (size_t)(space - text) };
	return true;
}

/* Not those of an enclosing function, as in f(int)::{lambda()#1}, nor a receiver of Go's. */
static bool opens_parameters(const char *text, const char *open)
{
	const char *rest = function_text_skip_brackets(open);

	return *open == '(' && open > text && !strchr(" .:", open[-1]) &&
	       !rest[strspn(rest, "abcdefghijklmnopqrstuvwxyz &@")];
}

struct function_parts function_text_parts(const char *text)
{
	struct function_parts whole = { 0, strlen(text) };
	bool may_be_type = !strstr(text, " thunk to ");
	const char *name = text;

	if (find_v8_parts(text, &whole))
		return whole;
	for (const char *at = text; *at;) {
		const size_t operator_size = operator_length(name, at);

		if (operator_size) {
			at += operator_size;
			at += text_starts_with(at, "()") && at[-1] == 'r' ? strlen("()") : 0;
			may_be_type = false;
		} else if (opens_parameters(text, at)) {
			return (struct function_parts){ (size_t)(name - text),
							(size_t)(at - text) };
		} else if (strchr("<[{(", *at)) {
			/* A name that was cut for its length has lost its parameters already. */
			if (!find_closing(at))
				whole.start = (size_t)(name - text);
			at = function_text_skip_brackets(at);
		} else if (*at++ == ' ' && may_be_type && !text_starts_with(at, "const::")) {
			name = at;
		}
	}
	return whole;
}

struct function_text function_text_plain(const char *text)
{
	const struct function_parts parts = function_text_parts(text);
	struct function_text plain;

	TEXT_FORMAT(plain.text, "%.*s%s", (int)(parts.end - parts.start), text + parts.start,
		    strstr(text + parts.end, PLT_SUFFIX) ? PLT_SUFFIX : "");
	return plain;
}

static bool fits(const char *text, size_t room)
{
	return strlen(text) <= room && strlen(TEXT_SAFE(text)) <= room;
}

/* Brackets that follow no name hold one: <Stack as Drop>::drop, (anonymous namespace)::f. */
static bool opens_arguments(const char *name, const char *at)
{
	return strchr("<[(", *at) && at > name &&
	       (isalnum((unsigned char)at[-1]) || at[-1] == '_' || *at == '<');
}

/* Keeps that many levels of arguments. The result is never longer than the name. */
static struct function_text fold_arguments(const char *name, size_t levels)
{
	const char *ends[TEMPLATE_LEVELS];
	struct function_text folded = { "" };
	char *to = folded.text;
	size_t depth = 0;

	for (const char *at = name; *at;) {
		size_t kept = operator_length(name, at);

		while (depth && at >= ends[depth - 1])
			depth--;
		if (!kept && opens_arguments(name, at)) {
			const char *end = function_text_skip_brackets(at);

			if (depth < levels) {
				ends[depth++] = end;
			} else if ((size_t)(end - at) > strlen("<" ELLIPSIS ">")) {
				*to++ = *at;
				to = stpcpy(to, ELLIPSIS);
				*to++ = (char)(*at == '<' ? '>' : *at == '[' ? ']' : ')');
				at = end;
				continue;
			}
		}
		kept = MAX(kept, 1);
		to = mempcpy(to, at, kept);
		at += kept;
	}
	return folded;
}

/* Where the next scope starts, after a :: or a dot, or a slash in a package's path; or NULL. */
static const char *next_scope(const char *at)
{
	while (*at && !strchr(":./", *at) && !operator_length(at, at))
		at = strchr("<[{(", *at) ? function_text_skip_brackets(at) : at + 1;
	return *at && strchr(":./", *at) ? at + strspn(at, ":./") : NULL;
}

static struct function_text drop_scopes(const char *name, size_t room)
{
	struct function_text shorter;
	const char *last = name;

	for (const char *at = name; (at = next_scope(at)) && *at; last = at) {
		TEXT_FORMAT(shorter.text, ELLIPSIS "%s", at);
		if (fits(shorter.text, room))
			return shorter;
	}
	text_safe(shorter.text, room + 1 - (fits(last, room) ? 0 : strlen(ELLIPSIS)), last, false);
	TEXT_APPEND(shorter.text, "%s", fits(last, room) ? "" : ELLIPSIS);
	return shorter;
}

struct function_text function_text_shorten(const char *text, size_t room)
{
	struct function_text shorter;

	room = MIN(MAX(room, LEAST_ROOM), sizeof(shorter.text) - 1);
	TEXT_COPY(shorter.text, fits(text, room) ? text : text + function_text_parts(text).start);
	if (fits(shorter.text, room))
		return shorter;
	shorter = function_text_plain(text);
	for (size_t levels = TEMPLATE_LEVELS + 1; !fits(shorter.text, room) && levels-- > 0;)
		shorter = fold_arguments(shorter.text, levels);
	if (!fits(shorter.text, room) && *shorter.text != '[')
		function_text_drop_brackets(shorter.text);
	return fits(shorter.text, room) ? shorter : drop_scopes(shorter.text, room);
}
