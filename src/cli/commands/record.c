/* evtop record: what `evtop stat` does, with samples, and with the run saved in a file. */
#include "cli/commands.h"
#include "cli/options.h"

static void init(void *request)
{
	struct settings *settings = request;

	settings_init(settings, RUN_RECORD);
	settings->record_path = commands_default_recording();
}

const struct command command_record = {
	.syntax = OPTIONS_SYNTAX("record", RUN_RECORD),
	.usage = "[OPTIONS] [COMMAND...]",
	.summary = "save a run, with samples, in a file",
	.description =
		"Saves a run, with samples, for `evtop report`, `evtop script` and `evtop replay`.\n",
	.request_size = sizeof(struct settings),
	.init = init,
	.run = command_stat_run,
	.free = settings_free,
};
