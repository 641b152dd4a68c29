/*
 * evtop complete WORD...: for the scripts in src/cli/shell. The words are those after `evtop`, and
 * the last, which may be empty, is the one under the cursor. offer.h describes the answer.
 */
#include <string.h>

#include "base/text.h"
#include "cli/commands/offer.h"
#include "cli/synopsis.h"

/* As for getopt_long(), the start of a name is enough. */
static const struct synopsis_option *find_long(const struct synopsis *synopsis, const char *word,
					       size_t length)
{
	const struct synopsis_option *found = NULL;

	VEC_EACH(option, synopsis->options)
		if (strncmp(option->name, word, length) == 0 && (!found || !option->name[length]))
			found = option;
	return found;
}

/*
 * The option in the word that takes a value, if any. `*start` is 0 unless the word holds that too.
 */
static const struct synopsis_option *find_taker(const struct synopsis *synopsis, const char *word,
						size_t *start)
{
	if (text_starts_with(word, "--")) {
		const size_t length = strcspn(word, "=");
		const struct synopsis_option *option = find_long(synopsis, word, length);

		*start = word[length] ? length + 1 : 0;
		return option && option->argument[0] ? option : NULL;
	}
	for (size_t i = 1; word[i]; i++)
		VEC_EACH(option, synopsis->options)
			if (option->letter == word[i] && option->argument[0]) {
				*start = word[i + 1] ? i + 1 : 0;
				return option;
			}
	return NULL;
}

static void complete_option(const struct synopsis *synopsis, const char *word)
{
	size_t start = 0;
	const struct synopsis_option *taker = find_taker(synopsis, word, &start);

	if (taker && start) {
		offer_values(taker->name, taker->argument, word, start);
		return;
	}
	offer_begin("words", 0);
	VEC_EACH(option, synopsis->options)
		offer_word(word,
			   word[1] && word[1] == option->letter ? (char[]){ '-', word[1], '\0' }
								: option->name,
			   option->help);
}

static void complete(const struct synopsis *synopsis, char **words, size_t first, size_t last)
{
	const bool launches = text_equal(synopsis->operand, "COMMAND...");
	const struct synopsis_option *awaiting = NULL;
	bool options = true;

	for (size_t i = first; i <= last; i++) {
		const bool is_option = options && words[i][0] == '-';
		size_t start = 0;

		if (awaiting && i == last) {
			offer_values(awaiting->name, awaiting->argument, words[i], 0);
		} else if (awaiting) {
			awaiting = NULL;
		} else if (!is_option && launches) {
			offer_begin("command", i);
			return;
		} else if (i == last) {
			if (is_option)
				complete_option(synopsis, words[i]);
			else
				offer_values("", synopsis->operand, words[i], 0);
		} else if (is_option && (options = !text_equal(words[i], "--"))) {
			awaiting = find_taker(synopsis, words[i], &start);
			if (start)
				awaiting = NULL;
		}
	}
}

int command_complete(int argc, char **argv, __attribute__((unused)) struct error *error)
{
	const bool named = argc > 1 && argv[1][0] != '-';
	const struct command_row *command = command_find(named ? argv[1] : "");
	struct synopsis synopsis;

	if (argc < 2 || (argc == 2 && named)) {
		offer_begin("words", 0);
		offer_commands(argc == 2 ? argv[1] : "");
	} else if (!command || !command->help) {
		offer_begin("words", 0);
	} else {
		synopsis = synopsis_of(command);
		complete(&synopsis, argv + 1, named, (size_t)argc - 2);
		VEC_FREE(synopsis.options);
	}
	return 0;
}
