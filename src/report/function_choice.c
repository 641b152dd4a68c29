#include "report/function_choice.h"

#include <sys/param.h>

#include "base/text.h"

static enum name_fit fit_of(struct function_choice choice, const char *function)
{
	if (choice.mode == CHOICE_EXACT)
		return text_matches_safe(function, choice.typed) ? FIT_WHOLE : FIT_NONE;
	struct function_name name = function_name_of(function);
	const enum name_fit fit = choice.mode == CHOICE_GLOB
					  ? function_name_glob_fit(&name, choice.typed)
					  : function_name_fit(&name, choice.typed);

	function_name_free(&name);
	return fit;
}

struct function_choice function_choice_make(const struct model *model, const char *typed)
{
	const enum choice_mode last = text_is_glob(typed) ? CHOICE_GLOB : CHOICE_SOURCE_NAME;
	struct function_choice choice = { .typed = typed };

	for (enum choice_mode mode = CHOICE_EXACT; mode <= last && !choice.fit; mode++) {
		choice.mode = mode;
		for (uint32_t number = 0; number < model->profile.functions.ends.len; number++) {
			const enum name_fit fit =
				fit_of(choice, profile_function(model, number).function);

			choice.fit = MAX(choice.fit, fit);
		}
	}
	return choice;
}

bool function_choice_has(struct function_choice choice, const char *function)
{
	return choice.fit && fit_of(choice, function) == choice.fit;
}

void function_choice_suggest(const struct model *model, struct nearest *nearest)
{
	for (uint32_t number = 0; number < model->profile.functions.ends.len; number++) {
		struct function_name name =
			function_name_of(profile_function(model, number).function);

		function_name_suggest(name.bare, nearest);
		function_name_free(&name);
	}
}
