/* evtop help: what --help prints, or the keys of the live view. */
#include <errno.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/operand.h"
#include "output/page.h"
#include "ui/help.h"

static const char help[] =
	"Usage: evtop help [TOPIC]\n"
	"\n"
	"TOPIC is a command, or `keys` for the keys and marks of the live view.\n";

static int print_keys(struct error *error)
{
	struct page page = page_for(stdout);
	int code;

	help_write(&page, VIEW_HELP, false);
	code = page_print(&page, stdout, error);
	page_free(&page);
	return code;
}

int command_help(int argc, char **argv, struct error *error)
{
	const struct command_row *command;
	const char *topic;
	const int code = operand_parse(argc, argv, help, &topic, error);

	if (code)
		return code == OPERAND_HELPED ? 0 : code;
	if (topic && text_equal(topic, "keys"))
		return print_keys(error);
	command = command_find(topic ? topic : "");
	if (command && command->help)
		return commands_help(command, error);
	error_describe(error, "there is no help on '%s'", topic);
	error_advise(error, "Name a command, as `evtop help` lists them, or `keys`.");
	return -ENOENT;
}
