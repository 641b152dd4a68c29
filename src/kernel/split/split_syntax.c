#include "kernel/split/split_syntax.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"

static int parse_term(const char *text, int length, struct split_term *term, struct error *error)
{
	if (length >= SPLIT_NAME_SIZE)
		return error_set(error, EINVAL, "no key has a name as long as '%.*s...'",
				 SPLIT_NAME_SIZE, text);
	TEXT_FORMAT(term->typed, "%.*s", length, text);
	const char *suffix = strchrnul(term->typed, ':');

	TEXT_FORMAT(term->name, "%.*s", (int)(suffix - term->typed), term->typed);
	term->is_log2 = text_equal(suffix, ":log2");
	if (!term->name[0]) {
		error_describe(error, "--by has an empty key");
		error_advise(error, "Separate keys by single commas, as in --by comm,cpu.");
		return -EINVAL;
	}
	if (*suffix && !term->is_log2) {
		error_describe(error, "a key cannot end in '%s'", suffix);
		error_advise(error, "For a histogram, write %s:log2.", term->name);
		return -EINVAL;
	}
	return 0;
}

int split_syntax_parse(const char *text, struct split_terms *terms, struct error *error)
{
	*terms = (struct split_terms){ 0 };
	for (const char *at = text;; at++) {
		const size_t length = strcspn(at, ",");
		struct split_term term;
		const int code = parse_term(at, (int)MIN(length, SPLIT_NAME_SIZE), &term, error);

		if (code)
			return code;
		for (size_t i = 0; i < terms->count; i++)
			if (text_equal(terms->at[i].typed, term.typed))
				return error_set(error, EINVAL, "--by names '%s' twice",
						 term.typed);
		if (terms->count == SPLIT_KEYS_MAX) {
			error_describe(error, "one --by takes at most %d keys", SPLIT_KEYS_MAX);
			error_advise(error, "Give the others to a second --by.");
			return -E2BIG;
		}
		terms->at[terms->count++] = term;
		if (!*(at += length))
			return 0;
	}
}
