/* A command's --help, made from its `struct command` and its table of options. */
#pragma once

#include "cli/commands.h"

struct usage_text {
	char text[128];
};

/* As in "evtop list [GLOB]". */
struct usage_text usage_line(const struct command *command);
/* The placeholder, or the choices as a|b|c. Empty if there is no argument. */
struct usage_text usage_argument(const struct argument *argument);

/* Prints to stdout. */
void usage_print(const struct command *command);
