#include "cli/usage.h"

#include <stdio.h>

#include "base/text.h"

enum {
	COMMAND_WIDTH = 35,
	OPTION_WIDTH = 25,
	CHOICE_WIDTH = 8,
};

struct usage_text usage_line(const struct command *command)
{
	struct usage_text line = { "evtop" };

	if (command->syntax.name[0])
		TEXT_APPEND(line.text, " %s", command->syntax.name);
	if (command->usage[0])
		TEXT_APPEND(line.text, " %s", command->usage);
	return line;
}

struct usage_text usage_argument(const struct argument *argument)
{
	struct usage_text shown = { "" };
	const char *name;

	if (argument->choice_at)
		for (size_t i = 0; (name = argument->choice_at(i).name); i++)
			TEXT_APPEND(shown.text, "%s%s", i ? "|" : "", name);
	else if (argument->placeholder)
		TEXT_COPY(shown.text, argument->placeholder);
	return shown;
}

static void print_command(const struct command *command)
{
	printf("  %-*s  %s\n", COMMAND_WIDTH, usage_line(command).text, command->summary);
}

static void print_option(const struct option_row *row)
{
	char spelling[192] = "    ";
	struct choice choice;

	if (row->letter)
		TEXT_FORMAT(spelling, "-%c, ", row->letter);
	TEXT_APPEND(spelling, "--%s %s", row->name, usage_argument(&row->argument).text);
	printf("  %-*s  %s\n", OPTION_WIDTH, spelling, row->help);
	for (size_t i = 0; row->argument.choice_at && (choice = row->argument.choice_at(i)).name;
	     i++)
		printf("          %-*s %s\n", CHOICE_WIDTH, choice.name, choice.help);
}

void usage_print(const struct command *command)
{
	const struct option_row *row;
	const struct command *listed;
	bool first = true;

	if (command == &command_live) {
		printf("%s\n", command->description);
		print_command(command);
		for (size_t i = 0; (listed = command_at(i)); i++)
			print_command(listed);
	} else {
		printf("Usage: %s\n\n%s", usage_line(command).text, command->description);
	}
	for (size_t position = 0; (row = parser_next_row(&command->syntax, &position));) {
		if (!row->help)
			continue;
		if (first || !row->name)
			putchar('\n');
		if (row->name)
			print_option(row);
		else
			printf("%s:\n", row->help);
		first = false;
	}
}
