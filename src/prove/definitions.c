#include "prove/definitions.h"

#include <ctype.h>
#include <string.h>

#include "base/intern.h"
#include "base/text.h"

/* Its meaning is for evtop's own build. */
#define SANITIZER_MARK "MEASURED "
#define LINTER_MARK " /* NOLINT"

struct word {
	const char *at;
	size_t length;
};

struct definition {
	enum {
		MACRO,
		STRUCT,
		FUNCTION
	} kind;
	const char *source;
	const char *comment, *code, *end; /* without a comment, the first two are equal */
	struct word name;
	bool needed;
};

typedef VEC(struct definition) definition_list;
typedef VEC(char *) line_list;

static const char *next_line(const char *text)
{
	text = strchrnul(text, '\n');
	return *text ? text + 1 : text;
}

static bool is_in_word(char letter)
{
	return isalnum((unsigned char)letter) || letter == '_';
}

/* The word before the first of those characters. */
static struct word word_before(const char *line, const char *characters)
{
	struct word word = { line + strcspn(line, characters), 0 };

	for (; word.at > line && is_in_word(word.at[-1]); word.at--)
		word.length++;
	return word;
}

static bool is_among(const struct intern *words, struct word word)
{
	uint32_t number;

	return intern_find(words, word.at, word.length, &number);
}

/* Those in comments and strings do not count. */
static void note_words(struct intern *words, const char *code, const char *end)
{
	while (code < end) {
		const char *after = code + 1;

		if (text_starts_with(code, "/*")) {
			after = strstr(code, "*/");
		} else if (*code == '"') {
			after = strchr(after, '"') + 1;
		} else if (is_in_word(*code)) {
			while (is_in_word(*after))
				after++;
			intern_add(words, code, (size_t)(after - code));
		}
		code = after;
	}
}

/* Returns false if none starts at that line. */
static bool read_definition(const char *line, struct definition *definition)
{
	const char *second = next_line(line), *brace = second;

	definition->code = line;
	if (text_starts_with(line, "#define ")) {
		definition->kind = MACRO;
		definition->name = word_before(line + strlen("#define "), " (");
		definition->end = second;
		return true;
	}
	/* A function's parameters may take several lines. */
	while (*brace == '\t' || *brace == ' ')
		brace = next_line(brace);
	if (text_starts_with(line, "struct ") && second[-2] == '{') {
		definition->kind = STRUCT;
		definition->name = word_before(line + strlen("struct "), " ");
	} else if (is_in_word(*line) && *brace == '{') {
		definition->kind = FUNCTION;
		definition->name = word_before(line, "(");
	} else {
		return false;
	}
	definition->end = next_line(strstr(line, "\n}") + 1);
	return true;
}

static void read_definitions(definition_list *definitions, const char *source)
{
	const char *comment = NULL;

	for (const char *line = source; *line;) {
		struct definition found = { .source = source, .comment = comment ? comment : line };

		if (text_starts_with(line, "/*")) {
			comment = line;
			line = next_line(strstr(line, "*/"));
			continue;
		}
		comment = NULL;
		if (read_definition(line, &found))
			*VEC_PUSH(*definitions) = found;
		line = found.end ? found.end : next_line(line);
	}
}

static const char *without_mark(const char *code)
{
	return text_starts_with(code, SANITIZER_MARK) ? code + strlen(SANITIZER_MARK) : code;
}

/* C defines before it uses, so one pass from the end finds everything. */
static void find_needed(definition_list *definitions, struct intern *words)
{
	for (size_t i = definitions->len; i-- > 0;) {
		struct definition *definition = &definitions->at[i];

		definition->needed = is_among(words, definition->name);
		if (definition->needed && definition->kind != STRUCT)
			note_words(words, without_mark(definition->code), definition->end);
	}
}

static void add_headers(line_list *headers, const char *source)
{
	for (const char *line = source; *line; line = next_line(line))
		if (text_starts_with(line, "#include <"))
			*VEC_PUSH(*headers) =
				alloc_printf("%.*s", (int)(next_line(line) - line), line);
}

static int compare_lines(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static void write_headers(buffer *to, const definition_list *definitions, const char *user)
{
	line_list headers = { 0 };

	add_headers(&headers, user);
	VEC_EACH(definition, *definitions)
		if (definition->needed)
			add_headers(&headers, definition->source);
	VEC_SORT(headers, compare_lines);
	VEC_EACH(header, headers)
		if (header == headers.at || !text_equal(*header, header[-1]))
			buffer_put(to, *header);
	VEC_EACH(header, headers)
		free(*header);
	VEC_FREE(headers);
}

static void write_definition(buffer *to, const struct definition *definition,
			     const struct intern *words)
{
	const char *code = without_mark(definition->code);

	buffer_printf(to, "%.*s", (int)(definition->code - definition->comment),
		      definition->comment);
	if (definition->kind == FUNCTION && !text_starts_with(code, "static "))
		buffer_put(to, "static ");
	for (const char *line = code; line < definition->end; line = next_line(line)) {
		const size_t length = strcspn(line, "\n");
		const char *mark = memmem(line, length, LINTER_MARK, strlen(LINTER_MARK));

		if (definition->kind != STRUCT || *line != '\t' ||
		    is_among(words, word_before(line, "[;")))
			buffer_printf(to, "%.*s\n", mark ? (int)(mark - line) : (int)length, line);
	}
}

void definitions_write(buffer *to, const char *const *sources, size_t count, const char *user)
{
	definition_list definitions = { 0 };
	struct intern words = { 0 };
	bool after_macro = false;

	for (size_t i = 0; i < count; i++)
		read_definitions(&definitions, sources[i]);
	note_words(&words, user, user + strlen(user));
	find_needed(&definitions, &words);
	write_headers(to, &definitions, user);
	VEC_EACH(definition, definitions) {
		if (!definition->needed)
			continue;
		if (!after_macro || definition->kind != MACRO)
			buffer_put(to, "\n");
		write_definition(to, definition, &words);
		after_macro = definition->kind == MACRO;
	}
	intern_free(&words);
	VEC_FREE(definitions);
}
