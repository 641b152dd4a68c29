#include "prove/guess.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"

enum {
	ANSWER_SIZE = 64,
	LINE_MOST = 65536, /* so that an input without newlines ends too */
	PROMPT_WIDTH = 34,
};

/* Commas count only between groups of three digits, since "1,5" may mean one and a half. */
static bool drop_commas(char *text)
{
	for (char *comma; (comma = strchr(text, ','));) {
		if (comma == text || strspn(comma + 1, "0123456789") != 3)
			return false;
		memmove(comma, comma + 1, strlen(comma));
	}
	return true;
}

/* With no unit, it is in milliseconds. */
static bool parse_duration(char *text, uint64_t *ns)
{
	static const struct {
		const char *name;
		uint64_t per_second;
	} units[] = {
		{ "", 1000 }, { "s", 1 }, { "ms", 1000 }, { "us", 1000000 }, { "ns", NS_PER_S },
	};
	char *const end = text + strspn(text, "0123456789.");

	for (size_t i = 0; i < ARRAY_LEN(units); i++)
		if (text_equal(end + strspn(end, " "), units[i].name)) {
			*end = '\0';
			if (!text_to_time(text, ns))
				return false;
			*ns /= units[i].per_second;
			return true;
		}
	return false;
}

static bool parse(char *text, bool nanoseconds, uint64_t *value)
{
	return drop_commas(text) &&
	       (nanoseconds ? parse_duration(text, value) : text_to_u64(text, value));
}

/* Returns false if the line did not end in a newline. What cannot be kept becomes a question mark.
 */
static bool read_line(FILE *in, char line[ANSWER_SIZE])
{
	size_t length = 0;
	int byte = EOF;

	while (length < LINE_MOST && (byte = getc(in)) != EOF && byte != '\n') {
		if (length < ANSWER_SIZE - 1)
			line[length] = (char)(byte ? byte : '?');
		else if (!isspace(byte))
			line[ANSWER_SIZE - 2] = '?';
		length++;
	}
	line[length < ANSWER_SIZE ? length : ANSWER_SIZE - 1] = '\0';
	return byte == '\n';
}

struct guess guess_ask(const struct claim *claim, FILE *in, FILE *out)
{
	const bool typed = isatty(fileno(in)), echoed = typed && isatty(fileno(out));
	char prompt[ANSWER_SIZE], line[ANSWER_SIZE], *answer;
	struct guess guess = { 0 };

	TEXT_FORMAT(prompt, "%s%s?", claim->figure, claim->nanoseconds ? ", in ms" : "");
	do {
		fprintf(out, "    %-*s ", PROMPT_WIDTH, prompt);
		fflush(out);
		const bool whole = read_line(in, line);

		answer = text_trim(line);
		if (!echoed)
			fputs(TEXT_SAFE(answer), out);
		if (!echoed || !whole)
			fputc('\n', out);
		if (!*answer)
			break;
		guess.made = parse(answer, claim->nanoseconds, &guess.value);
		if (!guess.made)
			fprintf(out, "      That is not a %s%s.\n",
				claim->nanoseconds ? "time, such as 50 or 120 us"
						   : "count, such as 0 or 1,000",
				typed ? "" : ", so it is no guess");
	} while (!guess.made && typed);
	return guess;
}
