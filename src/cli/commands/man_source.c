/*
 * evtop man-source SECTION: for docs/man/compose.sh. Prints, in scdoc's markup, a section of the
 * man page that is made from the commands and their tables of options.
 */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "cli/usage.h"

/* Keeps scdoc from reading markup into text, and makes `this` bold. */
static void print_text(const char *text, size_t length)
{
	if (length && strchr("-.#;[|", text[0]))
		putchar('\\');
	for (size_t i = 0; i < length; i++) {
		if (strchr("\\*_", text[i]))
			putchar('\\');
		putchar(text[i] == '`' ? '*' : text[i]);
	}
}

static void print_between(const char *before, const char *text, const char *after)
{
	fputs(before, stdout);
	print_text(text, strlen(text));
	fputs(after, stdout);
}

static void print_option(const struct option_row *row)
{
	struct choice choice;

	if (row->letter)
		printf("*-%c,* ", row->letter);
	printf("*--%s*", row->name);
	if (row->argument.placeholder)
		print_between(" _", usage_argument(&row->argument).text, "_");
	print_between("\n\t", row->help, "\n\n");
	for (size_t i = 0; row->argument.choice_at && (choice = row->argument.choice_at(i)).name;
	     i++) {
		print_between("\t*", choice.name, "*: ");
		print_between("", choice.help, "\n\n");
	}
}

static void print_synopsis(void)
{
	const struct command *command;

	print_between("*evtop* ", command_live.usage, "");
	for (size_t i = 0; (command = command_at(i)); i++) {
		printf("++\n*evtop %s*", command->syntax.name);
		print_between(command->usage[0] ? " " : "", command->usage, "");
	}
	putchar('\n');
}

static void print_live_options(void)
{
	const struct option_row *row;

	for (size_t position = 0; (row = parser_next_row(&command_live.syntax, &position));)
		if (!row->name)
			print_between("## ", row->help, "\n\n");
		else if (row->help)
			print_option(row);
}

static void print_description(const char *line)
{
	while (*line) {
		const size_t indent = strspn(line, " "), length = strcspn(line, "\n");

		fputs(indent ? "\t" : "", stdout);
		print_text(line + indent, length - indent);
		fputs(indent ? "\n\n" : "\n", stdout);
		line += length + (line[length] == '\n');
	}
	putchar('\n');
}

static const struct option_row *find_option(const struct command *command, const char *name)
{
	const struct option_row *row;
	size_t position = 0;

	do
		row = parser_next_row(&command->syntax, &position);
	while (row && !(row->name && text_equal(row->name, name)));
	return row;
}

static void print_exceptions(const struct command *command)
{
	const char *joint = ", except";
	const struct option_row *row;

	fputs("It takes the options above", stdout);
	for (size_t position = 0; (row = parser_next_row(&command_live.syntax, &position));) {
		if (!row->name || !row->help || find_option(command, row->name))
			continue;
		printf("%s *--%s*", joint, row->name);
		joint = ",";
	}
	puts(".\n");
}

/* A row that the live view has too is not repeated. */
static void print_commands(void)
{
	const struct command *command;
	const struct option_row *row;

	for (size_t i = 0; (command = command_at(i)); i++) {
		print_between("## ", usage_line(command).text, "\n\n");
		print_description(command->description);
		if (command->syntax.options == command_live.syntax.options)
			print_exceptions(command);
		for (size_t position = 0; (row = parser_next_row(&command->syntax, &position));)
			if (row->name && row->help && row != find_option(&command_live, row->name))
				print_option(row);
	}
}

static int run(void *request, struct error *error)
{
	static const struct {
		const char *name;
		void (*print)(void);
	} sections[] = {
		{ "synopsis", print_synopsis },
		{ "options", print_live_options },
		{ "commands", print_commands },
	};
	const char *name = *(const char **)request;

	for (size_t i = 0; name && i < ARRAY_LEN(sections); i++)
		if (text_equal(name, sections[i].name)) {
			sections[i].print();
			return 0;
		}
	return error_set(error, EINVAL,
			 "man-source needs a section: synopsis, options or commands");
}

const struct command command_man_source = {
	.syntax = { .name = "man-source", .operand = { .argument = ARG("SECTION"), .handler = parser_set_once }, },
	.usage = "SECTION",
	.description = "Prints a section of the man page's source. `make man` uses it.\n",
	.request_size = sizeof(const char *),
	.run = run,
};
