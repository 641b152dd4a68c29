#include "kernel/split/print_format.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

#define START "\nprint fmt: "

size_t print_format_token(const char *text)
{
	size_t length = 0;

	if (*text == '"' || *text == '\'') {
		for (length = 1; text[length] && text[length] != *text; length++)
			length += text[length] == '\\' && text[length + 1];
		return length + (text[length] != '\0');
	}
	while (isalnum((unsigned char)text[length]) || text[length] == '_')
		length++;
	return length ? length : *text != '\0';
}

/* *at is at the comma before an argument, and moves to the one after it. */
static char *take_argument(const char **at)
{
	const char *start = *at + (**at == ','), *end;
	int depth = 0;

	start += strspn(start, " ");
	for (end = start; *end && *end != '\n' && (depth || *end != ',');
	     end += print_format_token(end))
		depth += (strchr("({[", *end) != NULL) - (strchr(")}]", *end) != NULL);
	*at = end;
	return alloc_printf("%.*s", (int)(end - start), start);
}

/* The kernel does not escape every quote in the string, so it ends at one that a comma follows. */
static const char *find_string_end(const char *string)
{
	for (; *string; string++) {
		if (*string == '\\' && string[1])
			string++;
		else if (*string == '"' && strchr(",\n", string[1]))
			break;
	}
	return string;
}

print_format print_format_parse(const char *text)
{
	const char *at = strstr(text, START "\"");
	print_format format = { 0 };

	if (!at)
		return format;
	at += strlen(START "\"");
	const char *before = at, *end = find_string_end(at), *arguments = end + (*end != '\0');

	while (at < end && (at = memchr(at, '%', (size_t)(end - at))) && *arguments == ',') {
		const char *percent = at++;

		for (; at < end && strchr("#-+ .*0123456789hlLzZt", *at); at++)
			if (*at == '*')
				free(take_argument(&arguments));
		const char *letters = at++;

		if (letters == end || *letters == '%')
			continue;
		while (*letters == 'p' && isalnum((unsigned char)*at))
			at++;
		*VEC_PUSH(format) = (struct print_conversion){
			alloc_printf("%.*s", (int)(percent - before), before),
			alloc_printf("%.*s", (int)(at - letters), letters),
			take_argument(&arguments)
		};
		before = at;
	}
	return format;
}

void print_format_free(print_format *format)
{
	VEC_EACH(conversion, *format) {
		free(conversion->before);
		free(conversion->letters);
		free(conversion->argument);
	}
	VEC_FREE(*format);
}

struct mentions {
	bool this_field, others;
};

/* A field is written REC->NAME, or as the argument of __get_str() and the like. */
static struct mentions find_mentions(const char *argument, const char *field)
{
	struct mentions mentions = { false, false };

	for (const char *at = argument; *at; at += print_format_token(at)) {
		if (!text_starts_with(at, "REC->") && !text_starts_with(at, "__get_"))
			continue;
		const char *name = at + print_format_token(at);

		name += strspn(name, "->( ");
		if (print_format_token(name) == strlen(field) && text_starts_with(name, field))
			mentions.this_field = true;
		else
			mentions.others = true;
	}
	return mentions;
}

static bool shows_only(const struct print_conversion *conversion, const char *field)
{
	const struct mentions mentions = find_mentions(conversion->argument, field);

	return mentions.this_field && !mentions.others;
}

static bool is_text(const struct print_conversion *conversion)
{
	return text_equal(conversion->letters, "s");
}

const struct print_conversion *print_format_find(const print_format *format, const char *field)
{
	const struct print_conversion *found = NULL;

	/* Where a field is shown twice, the shorter argument does less to it. */
	VEC_EACH(conversion, *format)
		if (shows_only(conversion, field) &&
		    (!found || strlen(conversion->argument) < strlen(found->argument)))
			found = conversion;
	return found;
}

bool print_format_passes(const print_format *format, const char *field, const char *part)
{
	VEC_EACH(conversion, *format)
		if (strstr(conversion->argument, part) &&
		    find_mentions(conversion->argument, field).this_field)
			return true;
	return false;
}

/* A table of names is best. A choice between words will do if the number is shown nowhere. */
static const struct print_conversion *find_naming(const print_format *format, const char *field)
{
	const struct print_conversion *choice = NULL;
	bool has_number = false;

	VEC_EACH(conversion, *format) {
		if (!shows_only(conversion, field))
			continue;
		if (!is_text(conversion))
			has_number = true;
		else if (strstr(conversion->argument, "__print_symbolic") ||
			 strstr(conversion->argument, "__print_flags"))
			return conversion;
		else if (!choice && strchr(conversion->argument, '?'))
			choice = conversion;
	}
	return has_number ? NULL : choice;
}

/* Whether the two make one word, as in "%s%s" and "%s,%u". */
static bool continues(const struct print_conversion *conversion, const char *field)
{
	return shows_only(conversion - 1, field) && shows_only(conversion, field) &&
	       !conversion->before[strspn(conversion->before, ",|:/")] &&
	       strchr("sduxX", conversion[-1].letters[0]) &&
	       strchr("sduxX", conversion->letters[0]);
}

static void append(char **text, const char *first, const char *second)
{
	char *longer = alloc_printf("%s%s%s", *text, first, second);

	free(*text);
	*text = longer;
}

char *print_format_naming(const print_format *format, const char *field)
{
	const struct print_conversion *first = find_naming(format, field), *last = first;

	if (!first)
		return NULL;
	char *text = alloc_string("\"");

	while (first > format->at && continues(first, field))
		first--;
	while (last + 1 < format->at + format->len && continues(last + 1, field))
		last++;
	for (const struct print_conversion *part = first; part <= last; part++) {
		append(&text, part == first ? "" : part->before,
		       is_text(part)           ? "%"
		       : *part->letters == 'x' ? "%#ll"
					       : "%ll");
		append(&text, part->letters, part == last ? "\"" : "");
	}
	for (const struct print_conversion *part = first; part <= last; part++)
		append(&text, ", ", part->argument);
	return text;
}
