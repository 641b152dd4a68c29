/* Which functions of a profile a typed name or glob means, by the rules of func: windows. */
#pragma once

#include "function/function_name.h"
#include "model/model.h"

struct function_choice {
	const char *typed; /* borrowed */
	enum choice_mode {
		CHOICE_EXACT,
		CHOICE_SOURCE_NAME,
		CHOICE_GLOB
	} mode;
	enum name_fit fit; /* the best that any function has; FIT_NONE if it means none */
};

struct function_choice function_choice_make(const struct model *model, const char *typed);
bool function_choice_has(struct function_choice choice, const char *function);

/* Offers the names of all functions. */
void function_choice_suggest(const struct model *model, struct nearest *nearest);
