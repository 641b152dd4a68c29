/* evtop help: what --help prints, or the keys of the live view. */
#include <errno.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/usage.h"
#include "output/page.h"
#include "ui/help.h"

static int print_keys(struct error *error)
{
	struct page page = page_for(stdout);
	int code;

	help_write(&page);
	code = page_print(&page, stdout, error);
	page_free(&page);
	return code;
}

static int run(void *request, struct error *error)
{
	const char *topic = *(const char **)request;
	const struct command *command = command_find(topic ? topic : "");

	if (topic && text_equal(topic, "keys"))
		return print_keys(error);
	if (command) {
		usage_print(command);
		return 0;
	}
	error_describe(error, "there is no help on '%s'", topic);
	error_advise(error, "Name a command, as `evtop help` lists them, or `keys`.");
	return -ENOENT;
}

const struct command command_help = {
	.syntax = {
		.name = "help",
		.operand = { .argument = ARG_OF(TOPIC, "TOPIC"), .handler = parser_set_once },
	},
	.usage = "[TOPIC]",
	.summary = "a command's options, or the live view's keys",
	.description = "TOPIC is a command, or `keys` for the keys and marks of the live view.\n",
	.request_size = sizeof(const char *),
	.run = run,
};
