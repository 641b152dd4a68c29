#include "cli/compare/command_words.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>
#include <wordexp.h>

#include "base/text.h"
#include "kernel/host/path_search.h"

/* A first word that is no program may be an assignment, a keyword or a command of the shell's. */
static bool split_plainly(name_list *words, const char *command)
{
	char path[PATH_MAX];
	wordexp_t expanded;
	bool plain;

	if (strstr(command, " #") || strstr(command, "$$") ||
	    wordexp(command, &expanded, WRDE_NOCMD))
		return false;
	plain = expanded.we_wordc && !strchr(expanded.we_wordv[0], '=') &&
		(strchr(expanded.we_wordv[0], '/') ||
		 path_search(expanded.we_wordv[0], X_OK, path));
	for (size_t i = 0; i < expanded.we_wordc; i++)
		*VEC_PUSH(*words) = alloc_string(expanded.we_wordv[i]);
	wordfree(&expanded);
	return plain;
}

int command_words_split(name_list words[RUN_SIDES], const char *const commands[RUN_SIDES],
			struct error *error)
{
	bool plain = true;

	for (enum run_side side = 0; side < RUN_SIDES; side++) {
		if (!commands[side][strspn(commands[side], " \t\n")]) {
			error_describe(error, "the %s command is empty", side ? "second" : "first");
			error_advise(error, "If it comes from a variable, check that it is set.");
			return -EINVAL;
		}
		plain &= split_plainly(&words[side], commands[side]);
	}
	for (enum run_side side = 0; side < RUN_SIDES; side++) {
		const char *const shell[] = { "/bin/sh", "-c", commands[side] };

		if (!plain)
			name_list_free(&words[side]);
		for (size_t i = 0; !plain && i < ARRAY_LEN(shell); i++)
			*VEC_PUSH(words[side]) = alloc_string(shell[i]);
		*VEC_PUSH(words[side]) = NULL;
	}
	return 0;
}
