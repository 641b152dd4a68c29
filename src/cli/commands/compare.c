/* evtop compare: two commands, run in turn, with a verdict on each thing that was measured. */
#include <errno.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/compare/change_output.h"
#include "cli/compare/command_words.h"
#include "cli/compare/rounds.h"
#include "cli/options.h"

#define EXAMPLE "Quote each command whole: evtop compare './old input' './new input'"

struct request {
	struct settings settings; /* first, for the rows of options.c */
	const char *commands[RUN_SIDES];
	/* Each side has its own program, and so its own functions to probe. */
	struct settings sides[RUN_SIDES];
	name_list words[RUN_SIDES];
};

static OPTION_HANDLER(add_command)
{
	struct request *compare = request;

	if (!compare->commands[SIDE_NEW]) {
		compare->commands[compare->commands[SIDE_OLD] ? SIDE_NEW : SIDE_OLD] = text;
		return 0;
	}
	error_describe(error, "compare takes two commands, and '%s' is a third", text);
	error_advise(error, EXAMPLE);
	return -EINVAL;
}

static int prepare_sides(struct request *request, struct error *error)
{
	int code;

	if (!request->commands[SIDE_NEW])
		return error_refuse(error, "compare needs two commands", EXAMPLE);
	code = command_words_split(request->words, request->commands, error);
	for (enum run_side side = 0; side < RUN_SIDES && !code; side++) {
		struct settings *settings = &request->sides[side];

		settings_copy(settings, &request->settings);
		settings->repeats = 1;
		settings->has_slowest = true; /* and none are kept */
		settings->capture.command = request->words[side].at;
		code = settings_complete(settings, error);
	}
	return code;
}

static int compare(struct request *request, struct change_output *output, struct error *error)
{
	const struct settings *settings = &request->settings;
	struct changes changes = {
		.labels = { "A", "B" },
		.titles = { request->commands[SIDE_OLD], request->commands[SIDE_NEW] },
		.repeated = true,
	};
	struct rounds rounds = {
		.settings = { &request->sides[SIDE_OLD], &request->sides[SIDE_NEW] },
		.labels = changes.labels,
		.commands = request->commands,
		.warmups = settings->warmups,
		.count = settings->repeats,
		.shows_progress = !settings->quiet && isatty(STDERR_FILENO),
	};
	struct observations table = { .alike = true };
	int status = rounds_run(&rounds, &table, error);

	if (!status && table.runs[SIDE_OLD] && table.runs[SIDE_NEW]) {
		if (rounds.interrupted)
			*VEC_PUSH(changes.warnings) =
				alloc_string("The comparison was interrupted.");
		changes_judge(&changes, &table);
		change_output_write(output, &changes);
	} else if (!status) {
		fputs("evtop: interrupted before each command had one run to compare\n", stderr);
	}
	changes_free(&changes);
	observations_free(&table);
	return rounds.interrupted ? EXIT_SIGNAL_BASE + SIGINT : status;
}

static int run(void *parsed, struct error *error)
{
	struct request *request = parsed;
	const struct settings *settings = &request->settings;
	struct change_output output = { settings->output_path, settings->export_path,
					settings->quiet, .full = settings->layout.full };
	int status = prepare_sides(request, error);

	if (!status && !(status = change_output_open(&output, error)))
		status = compare(request, &output, error);
	return change_output_close(&output, status, error);
}

static void init(void *parsed)
{
	struct settings *settings = parsed;

	settings_init(settings, RUN_COMPARE);
	settings->repeats = 0;
	settings->warmups = 1;
}

static void release(void *parsed)
{
	struct request *request = parsed;

	for (enum run_side side = 0; side < RUN_SIDES; side++) {
		if (request->sides[side].machine)
			settings_free(&request->sides[side]);
		name_list_free(&request->words[side]);
	}
	settings_free(&request->settings);
}

const struct command command_compare = {
	.syntax = {
		.name = "compare",
		.options = &options_table,
		.mode = RUN_COMPARE,
		.operand = { .argument = ARG_FILE, .handler = add_command },
	},
	.usage = "[OPTIONS] 'A' 'B'",
	.summary = "run two commands in turn, and say what changed",
	.description = "Runs two commands in turn, many times, and says of each event, window, syscall and cause\n"
"whether it went up or down, is the same, or is unclear. With --why, it names the site.\n"
"\n"
"    evtop compare --why --in region './old input' './new input'\n",
	.request_size = sizeof(struct request),
	.init = init,
	.run = run,
	.free = release,
};
