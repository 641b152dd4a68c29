#include "kernel/split/field_expression.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <tracefs.h>

#include "base/text.h"
#include "kernel/resolve/tracepoint_decode.h"
#include "kernel/split/print_format.h"

enum {
	VALUE_SIZE_MAX = 32,
	WORDS_SIZE = 80,
};

struct field_expression {
	struct tep_handle *parser;
	struct tep_event *event;
	struct trace_seq text;
	bool is_signed, has_flags;
	char words[WORDS_SIZE];
	VEC(struct field_name) names;
};

struct lone_record {
	uint16_t type;
	_Alignas(uint64_t) uint8_t value[VALUE_SIZE_MAX];
};

typedef VEC(char) growing_text;

static void append(growing_text *text, const char *part, size_t length)
{
	const size_t old = text->len ? text->len - 1 : 0;

	VEC_RESIZE(*text, old + length + 1);
	memcpy(text->at + old, part, length);
}

static struct field_expression *parse(const char *declaration, size_t size, const char *print)
{
	struct field_expression *expression = alloc_array(1, sizeof(*expression));
	char *text = alloc_printf(
		"name: lone\nID: 1\nformat:\n"
		"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"
		"\tfield:%s;\toffset:%zu;\tsize:%zu;\tsigned:0;\n\nprint fmt: %s\n",
		declaration, offsetof(struct lone_record, value), size, print);

	trace_seq_init(&expression->text);
	expression->parser = tep_alloc();
	expression->event = tracefs_parse_text(expression->parser, "evtop", text);
	free(text);
	if (expression->event && !(expression->event->flags & (int)TEP_EVENT_FL_FAILED))
		return expression;
	field_expression_free(expression);
	return NULL;
}

static void add_word(struct field_expression *expression, const char *word)
{
	char *words = expression->words;

	word += strspn(word, " |,");
	if (!isalpha((unsigned char)word[strspn(word, "_")]) || strstr(words, "..."))
		return;
	if (strlen(words) + strlen(word) + sizeof(", , ...") > WORDS_SIZE)
		word = "...";
	text_append(words, WORDS_SIZE, "%s%s", *words ? ", " : "", word);
}

/* libtraceevent takes every negative number in a table for -1, and as a flag, for the name of 0. */
static void adopt_table(struct field_expression *expression, struct tep_print_flag_sym *entry,
			bool of_flags)
{
	for (; entry; entry = entry->next) {
		if (!entry->value || !entry->str)
			continue;
		const uint64_t value = strtoull(entry->value, NULL, 0);

		free(entry->value);
		entry->value = alloc_printf("%" PRIu64, of_flags && (int64_t)value < 0 ? 0 : value);
		add_word(expression, entry->str);
		*VEC_PUSH(expression->names) = (struct field_name){ entry->str, value };
	}
	expression->has_flags |= of_flags;
}

/* Returns whether libtraceevent evaluates the argument as the kernel does. */
/* NOLINTNEXTLINE(misc-no-recursion): no deeper than libtraceevent went to parse it */
static bool adopt(struct field_expression *expression, struct tep_print_arg *argument)
{
	if (!argument)
		return true;
	if (argument->type == TEP_PRINT_ATOM)
		add_word(expression, argument->atom.atom);
	if (argument->type == TEP_PRINT_TYPE)
		return adopt(expression, argument->typecast.item);
	if (argument->type == TEP_PRINT_FLAGS) {
		adopt_table(expression, argument->flags.flags, true);
		return adopt(expression, argument->flags.field);
	}
	if (argument->type == TEP_PRINT_SYMBOL) {
		adopt_table(expression, argument->symbol.symbols, false);
		return adopt(expression, argument->symbol.field);
	}
	if (argument->type != TEP_PRINT_OP)
		return argument->type == TEP_PRINT_NULL || argument->type == TEP_PRINT_ATOM ||
		       argument->type == TEP_PRINT_FIELD;
	const char *sign = argument->op.op;
	const bool orders = strchr("<>", sign[0]) && sign[1] != sign[0];

	/* It compares without signs, and has no exclusive or. */
	return !(orders && expression->is_signed) && !strchr("[^", sign[0]) &&
	       adopt(expression, argument->op.left) && adopt(expression, argument->op.right);
}

static struct field_expression *parse_number(const char *field, bool is_signed, const char *print)
{
	char *declaration = alloc_printf("u64 %s", field);
	struct field_expression *expression = tracepoint_decode_misprints(print)
						      ? NULL
						      : parse(declaration, sizeof(uint64_t), print);

	free(declaration);
	if (!expression)
		return NULL;
	expression->is_signed = is_signed;
	for (struct tep_print_arg *argument = expression->event->print_fmt.args; argument;
	     argument = argument->next)
		if (!adopt(expression, argument)) {
			field_expression_free(expression);
			return NULL;
		}
	return expression;
}

/* Types and functions have no capitals. */
static bool is_constant(const char *token)
{
	return (isalpha((unsigned char)*token) || *token == '_') && !text_equal(token, "REC") &&
	       strpbrk(token, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
}

/*
 * libtraceevent would take a name that it does not know for 0. It also forgets the brackets of an
 * operand on the right, and reads a & (b | c) as (a & b) | c, unless a cast stands before them.
 */
static bool rewrite(const char *print, struct kernel_enums *enums, growing_text *resolved)
{
	static const char cast[] = "(u64)";
	bool after_operator = false;

	for (const char *at = print; *at; at += print_format_token(at)) {
		const size_t length = print_format_token(at);
		const bool is_member = at - print >= 2 && text_starts_with(at - 2, "->");
		char token[128];
		int64_t value;

		TEXT_FORMAT(token, "%.*s", (int)length, at);
		if (*at == '(' && after_operator)
			append(resolved, cast, strlen(cast));
		if (*at != ' ')
			after_operator = strchr("&|~!<>=+-*/%", *at) != NULL;
		if (is_member || !is_constant(token)) {
			append(resolved, at, length);
			continue;
		}
		if (!kernel_enums_find(enums, token, &value))
			return false;
		TEXT_FORMAT(token, "%" PRIu64, (uint64_t)value);
		append(resolved, token, strlen(token));
	}
	return true;
}

struct field_expression *field_expression_of_number(const char *print, const char *field,
						    bool is_signed, struct kernel_enums *enums)
{
	growing_text resolved = { 0 };
	struct field_expression *expression = rewrite(print, enums, &resolved) && resolved.at
						      ? parse_number(field, is_signed, resolved.at)
						      : NULL;

	VEC_FREE(resolved);
	return expression;
}

struct field_expression *field_expression_of_enum(const char *type, struct kernel_enums *enums)
{
	static const char start[] = "\"%s\", __print_symbolic(REC->value";
	const struct kernel_enumerator *member;
	struct field_expression *expression = NULL;
	growing_text print = { 0 };

	append(&print, start, strlen(start));
	for (size_t position = 0; (member = kernel_enums_next(enums, type, &position));) {
		char entry[192];

		TEXT_FORMAT(entry, ", { %" PRIu64 ", \"%.128s\" }", (uint64_t)member->value,
			    member->name);
		append(&print, entry, strlen(entry));
	}
	if (print.len > sizeof(start)) {
		append(&print, ")", 1);
		expression = parse_number("value", false, print.at);
	}
	VEC_FREE(print);
	return expression;
}

struct field_expression *field_expression_of_address(const char *letters)
{
	static const struct {
		const char *start, *letters;
		size_t size;
	} kinds[] = {
		{ "pI4", "pI4", 4 },   { "pi4", "pI4", 4 },    { "pI6", "pI6c", 16 },
		{ "pi6", "pI6c", 16 }, { "pIS", "pISpc", 28 }, { "pM", "pM", 6 },
		{ "pm", "pM", 6 },     { "pUl", "pUl", 16 },   { "pUL", "pUl", 16 },
		{ "pU", "pU", 16 },
	};
	char declaration[32], print[32];

	for (size_t i = 0; i < ARRAY_LEN(kinds); i++) {
		if (!text_starts_with(letters, kinds[i].start))
			continue;
		TEXT_FORMAT(declaration, "u8 value[%zu]", kinds[i].size);
		TEXT_FORMAT(print, "\"%%%s\", REC->value", kinds[i].letters);
		return parse(declaration, kinds[i].size, print);
	}
	return NULL;
}

void field_expression_free(struct field_expression *expression)
{
	if (!expression)
		return;
	trace_seq_destroy(&expression->text);
	tep_free(expression->parser);
	VEC_FREE(expression->names);
	free(expression);
}

bool field_expression_has_flags(const struct field_expression *expression)
{
	return expression->has_flags;
}

const char *field_expression_words(const struct field_expression *expression)
{
	return expression->words;
}

const struct field_name *field_expression_name(const struct field_expression *expression,
					       size_t index)
{
	return index < expression->names.len ? &expression->names.at[index] : NULL;
}

void field_expression_print(struct field_expression *expression, const void *value,
			    size_t value_size, char *to, size_t size)
{
	struct lone_record lone = { .type = 1 };
	struct tep_record record = { .data = &lone, .size = sizeof(lone) };

	memcpy(lone.value, value, MIN(value_size, sizeof(lone.value)));
	trace_seq_reset(&expression->text);
	if (!(expression->event->flags & (int)TEP_EVENT_FL_FAILED))
		tep_print_event(expression->parser, &expression->text, &record, "%s",
				TEP_PRINT_INFO);
	/* Some formats are found wanting only when they are used. */
	if (expression->event->flags & (int)TEP_EVENT_FL_FAILED)
		trace_seq_reset(&expression->text);
	trace_seq_terminate(&expression->text);
	text_copy(to, size, text_trim(expression->text.buffer));
}
