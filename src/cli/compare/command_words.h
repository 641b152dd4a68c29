/* Turns the two quoted commands of compare into programs with arguments. */
#pragma once

#include "base/error.h"
#include "base/file.h"
#include "compare/observations.h"

/*
 * Each list ends with NULL. A shell would be counted too, so there is one only if a command needs
 * it, and then both have one.
 */
int command_words_split(name_list words[RUN_SIDES], const char *const commands[RUN_SIDES],
			struct error *error);
