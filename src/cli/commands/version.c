/* evtop version: what --version prints, in perf's spelling. */
#include <stdio.h>

#include "cli/commands.h"
#include "cli/settings.h"

static int run(void *request, struct error *error)
{
	(void)request;
	(void)error;
	puts("evtop " EVTOP_VERSION);
	return 0;
}

const struct command command_version = {
	.syntax = { .name = "version" },
	.usage = "",
	.summary = "evtop's version",
	.description = "Prints evtop's version.\n",
	.run = run,
};
