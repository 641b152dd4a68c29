/* The options that `stat`, `record` and the live view share. They fill in a `struct settings`. */
#pragma once

#include "cli/parser.h"
#include "cli/settings.h"

extern const struct option_table options_table;
/* In options_lacking.c. */
extern const struct lacking_table options_lacking[];

/* The syntax of a command that takes these options, and then a program to run. */
#define OPTIONS_SYNTAX(command_name, run_mode)                                                     \
	{                                                                                          \
		.name = (command_name), .options = &options_table, .mode = (run_mode),             \
		.first_options = options_first,                                                    \
		.operand = { .argument = ARG_OF(COMMAND, "COMMAND"),                               \
			     .detail = offsetof(struct settings, capture.command) },               \
	}

/* For struct syntax. */
extern const char options_first[];
