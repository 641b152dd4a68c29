#include "event/parse.h"

#include <ctype.h>
#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <string.h>

#include "base/text.h"
#include "event/builtin.h"
#include "event/modifier.h"

#define BLANKS " \t\n"

/* Copies a stretch of text without the blanks around it. False if it does not fit. */
static bool copy_span(char to[EVENT_NAME_SIZE], const char *from, const char *end)
{
	if (end - from >= EVENT_NAME_SIZE)
		return false;
	text_copy(to, (size_t)(end - from) + 1, from);
	text_copy(to, EVENT_NAME_SIZE, text_trim(to));
	return true;
}

/* The first of `stops` outside 'quotes', or the end of the text. */
static const char *find_unquoted(const char *text, const char *stops)
{
	for (bool quoted = false; *text && (quoted || !strchr(stops, *text)); text++)
		quoted ^= *text == '\'';
	return text;
}

/* Ends the text at the separator and returns what followed it, or NULL if there is none. */
static char *cut(char *text, char separator)
{
	char *at = strchr(text, separator);

	if (!at)
		return NULL;
	*at = '\0';
	return at + 1;
}

static const char *unquote(char *text)
{
	const size_t length = strlen(text);

	if (length < 2 || text[0] != '\'' || text[length - 1] != '\'')
		return text;
	text[length - 1] = '\0';
	return text + 1;
}

bool parse_raw(const char *name, uint64_t *config)
{
	size_t digits;

	if (name[0] != 'r')
		return false;
	name += text_starts_with(name, "r0x") ? 3 : 1;
	digits = strspn(name, "0123456789abcdefABCDEF");
	if (!digits || digits > 16 || name[digits])
		return false;
	*config = strtoull(name, NULL, 16);
	return true;
}

int parse_terms(const char *text, term_list *terms, struct error *error)
{
	for (const char *at = text, *end; *text; at = end + 1) {
		struct term *term = VEC_PUSH(*terms);
		char *value;

		end = find_unquoted(at, ",");
		if (!copy_span(term->key, at, end))
			return error_set(error, EINVAL, "a term is too long in '%s'", text);
		value = cut(term->key, '=');
		TEXT_COPY(term->value, value ? unquote(text_trim(value)) : "");
		TEXT_COPY(term->key, text_trim(term->key));
		if (!term->key[0] || (value && !term->value[0]))
			return error_set(error, EINVAL, "a term lacks its name or value in '%s'",
					 text);
		if (!*end)
			break;
	}
	return 0;
}

static int take_terms(struct parsed_event *event, const char *text, struct error *error)
{
	const int code = parse_terms(text, &event->terms, error);
	size_t kept = 0;

	VEC_EACH(term, event->terms) {
		if (text_equal(term->key, "name") && term->value[0])
			TEXT_COPY(event->label, term->value);
		else
			event->terms.at[kept++] = *term;
	}
	event->terms.len = kept;
	return code;
}

static int take_modifiers(struct parsed_event *event, const char *letters, struct error *error)
{
	char all[2 * EVENT_NAME_SIZE];

	if (!letters)
		return 0;
	if (!*letters)
		return error_set(error, EINVAL, "nothing follows the colon in '%s'", event->text);
	TEXT_FORMAT(all, "%s%s", event->modifiers, letters);
	TEXT_COPY(event->modifiers, all);
	return modifier_check(all, event->text, error);
}

static int refuse_breakpoint(const struct parsed_event *event, const char *why, struct error *error)
{
	error_describe(error, "the breakpoint '%s' %s", event->text, why);
	error_advise(error, "Write mem:ADDRESS[/LENGTH][:ACCESS], such as mem:0x404028/8:w.");
	return -EINVAL;
}

static int parse_breakpoint(struct parsed_event *event, struct error *error)
{
	char address[EVENT_NAME_SIZE], *access, *length, *letters = NULL;
	uint32_t bits = HW_BREAKPOINT_RW;

	event->form = FORM_BREAKPOINT;
	TEXT_COPY(address, event->head + strlen("mem:"));
	access = cut(address, ':');
	length = cut(address, '/');
	if (access && *access && strchr("rwx", *access)) {
		letters = cut(access, ':');
		bits = (strchr(access, 'r') ? HW_BREAKPOINT_R : 0U) |
		       (strchr(access, 'w') ? HW_BREAKPOINT_W : 0U) |
		       (strchr(access, 'x') ? HW_BREAKPOINT_X : 0U);
		if ((size_t)__builtin_popcount(bits) != strlen(access) || bits > HW_BREAKPOINT_X)
			return refuse_breakpoint(event, "needs an access of r, w, rw or x", error);
	} else {
		letters = access;
	}
	event->breakpoint.access = bits;
	event->breakpoint.length = bits == HW_BREAKPOINT_X ? sizeof(long) : HW_BREAKPOINT_LEN_4;
	if (!text_to_u64(address, &event->breakpoint.address))
		return refuse_breakpoint(event, "needs a number as its address", error);
	if (length && (!text_to_u64(length, &event->breakpoint.length) ||
		       !event->breakpoint.length || event->breakpoint.length > HW_BREAKPOINT_LEN_8))
		return refuse_breakpoint(event, "needs a length of 1 to 8 bytes", error);
	if (letters)
		*strrchr(event->head, ':') = '\0';
	return take_modifiers(event, letters, error);
}

static bool is_predefined(const char *name)
{
	struct builtin builtin;
	uint64_t config;

	return builtin_find(name, &builtin) || parse_raw(name, &config);
}

/* Tells NAME:MODIFIERS from SYSTEM:NAME, and takes the modifiers off the head. */
static int parse_head(struct parsed_event *event, bool has_terms, struct error *error)
{
	char *second, *third;
	struct error ignored;

	TEXT_COPY(event->spelling, event->head);
	if (event->form != FORM_PFM && text_starts_with(event->head, "mem:"))
		return parse_breakpoint(event, error);
	if (!event->head[0] || event->head[0] == ':')
		return error_set(error, EINVAL, "'%s' does not start with a name", event->text);
	second = strchr(event->head, ':');
	if (event->form == FORM_PFM || (second && second[1] == ':' && second[2])) {
		event->form = FORM_PFM;
		return 0;
	}
	second = cut(event->head, ':');
	if (!second) {
		event->form = has_terms && !is_predefined(event->head) ? FORM_PMU : FORM_NAME;
		return 0;
	}
	if (is_predefined(event->head) || !modifier_check(second, "", &ignored))
		return take_modifiers(event, second, error);
	event->form = FORM_TRACEPOINT;
	second[-1] = ':';
	third = cut(second, ':');
	event->overlong = third && modifier_check(third, "", &ignored);
	return event->overlong ? 0 : take_modifiers(event, third, error);
}

/* Parses HEAD[/TERMS/[MODIFIERS]] and steps over it. */
static int parse_event(const char **cursor, struct parsed_event *event, struct error *error)
{
	const char *start = *cursor, *open = start + strcspn(start, ",{}/"), *close = NULL;
	char part[EVENT_NAME_SIZE] = "";
	int code;

	/* The slash before a breakpoint's length opens no terms. */
	if (text_starts_with(start, "mem:") && *open == '/' && isdigit((unsigned char)open[1]))
		open += 1 + strcspn(open + 1, ",{}/");
	if (*open == '/')
		close = find_unquoted(open + 1, "/");
	if (close && !*close)
		return error_set(error, EINVAL, "'%s' lacks its closing '/'", start);
	*cursor = close ? close + strcspn(close, ",{}") : open;
	if (!copy_span(event->text, start, *cursor))
		return error_set(error, EINVAL, "the event '%.40s...' is longer than %d bytes",
				 start, EVENT_NAME_SIZE - 1);
	copy_span(event->head, start, open);
	code = parse_head(event, close != NULL, error);
	if (code || !close)
		return code;
	copy_span(part, open + 1, close);
	code = take_terms(event, part, error);
	copy_span(part, close + 1, *cursor);
	TEXT_COPY(event->after_terms, part + (part[0] == ':'));
	return code || !part[0] ? code : take_modifiers(event, part + (part[0] == ':'), error);
}

/* Steps over "}" and its modifiers, and gives them to the group's members. */
static int close_group(const char **cursor, parsed_list *parsed, uint32_t group, const char *list,
		       struct error *error)
{
	const char *start = *cursor + 1;
	char letters[EVENT_NAME_SIZE];

	*cursor = start + strcspn(start, ",{}");
	if (!copy_span(letters, start, *cursor) ||
	    (letters[0] && (letters[0] != ':' || !letters[1])))
		return error_set(error, EINVAL, "expected :MODIFIERS or ',' after '}' in '%s'",
				 list);
	if (!letters[0])
		return 0;
	VEC_EACH(member, *parsed)
		if (member->group == group)
			TEXT_COPY(member->group_modifiers, letters + 1);
	return modifier_check(letters + 1, list, error);
}

static int parse_list(const char *list, bool of_pfm, parsed_list *parsed, struct error *error)
{
	uint32_t groups = 0, group = 0;

	for (const char *at = list;; at++) {
		struct parsed_event *event = VEC_PUSH(*parsed);
		int code;

		at += strspn(at, BLANKS);
		if (*at == '{' && !group) {
			group = ++groups;
			at += 1 + strspn(at + 1, BLANKS);
		}
		if (*at == '{')
			return error_set(error, EINVAL, "groups do not nest, in '%s'", list);
		if (!*at || *at == ',' || *at == '}')
			return error_set(error, EINVAL, "an event is missing in '%s'", list);
		event->group = group;
		event->form = of_pfm ? FORM_PFM : FORM_NAME;
		code = parse_event(&at, event, error);
		if (!code && *at == '}' && group) {
			code = close_group(&at, parsed, group, list, error);
			group = 0;
		}
		if (code)
			return code;
		if (!*at)
			return group ? error_set(error, EINVAL, "'%s' lacks its closing '}'", list)
				     : 0;
		if (*at != ',')
			return error_set(error, EINVAL, "unexpected '%c' in '%s'", *at, list);
	}
}

int parse_events(const char *list, parsed_list *parsed, struct error *error)
{
	return parse_list(list, false, parsed, error);
}

int parse_pfm_events(const char *list, parsed_list *parsed, struct error *error)
{
	return parse_list(list, true, parsed, error);
}

void parse_free(parsed_list *parsed)
{
	VEC_EACH(event, *parsed)
		VEC_FREE(event->terms);
	VEC_FREE(*parsed);
}
