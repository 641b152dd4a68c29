#include "cli/commands.h"

#include <errno.h>
#include <stdio.h>

#include "base/nearest.h"
#include "base/text.h"
#include "cli/usage.h"
#include "recording/format.h"

/* In the order of --help. */
static const struct command *const commands[] = {
	&command_stat,     &command_record,     &command_report, &command_script,
	&command_replay,   &command_compare,    &command_diff,   &command_list,
	&command_explain,  &command_doctor,     &command_help,   &command_version,
	&command_complete, &command_man_source, &command_await,  &command_known_loop,
};

const struct command *command_at(size_t index)
{
	for (size_t i = 0; i < ARRAY_LEN(commands); i++)
		if (commands[i]->summary && !index--)
			return commands[i];
	return NULL;
}

const struct command *command_find(const char *name)
{
	const struct command *command;

	for (size_t i = 0; (command = command_at(i)); i++)
		if (text_equal(name, command->syntax.name))
			return command;
	return name[0] ? NULL : &command_live;
}

bool commands_run_as_perf(void)
{
	return text_equal(program_invocation_short_name, "perf");
}

const char *commands_default_recording(void)
{
	return commands_run_as_perf() ? "perf.data" : RECORDING_DEFAULT_PATH;
}

void commands_complain(const struct error *error)
{
	fprintf(stderr, "evtop: %s\n", TEXT_SAFE(error->cause));
	if (error->remedy[0])
		fprintf(stderr, "       %s\n", TEXT_SAFE(error->remedy));
	fflush(stderr);
}

static int run(const struct command *command, int argc, char **argv, struct error *error)
{
	void *request = alloc_array(1, command->request_size);
	int status;

	if (command->init)
		command->init(request);
	status = parser_parse(&command->syntax, request, argc, argv, error);
	if (status == PARSER_WANTS_HELP)
		usage_print(command);
	if (status >= 0)
		status = status ? 0 : command->run(request, error);
	if (command->free)
		command->free(request);
	free(request);
	return status;
}

int commands_run(int argc, char **argv, struct error *error)
{
	struct nearest nearest = { .word = argv[1] };
	char advice[256];

	if (argc < 2 || argv[1][0] == '-')
		return run(&command_live, argc, argv, error);
	for (size_t i = 0; i < ARRAY_LEN(commands); i++) {
		if (text_equal(argv[1], commands[i]->syntax.name))
			return run(commands[i], argc - 1, argv + 1, error);
		if (commands[i]->summary)
			nearest_offer(&nearest, commands[i]->syntax.name);
	}
	error_describe(error, "'%s' is not a command of evtop", argv[1]);
	TEXT_FORMAT(advice, "To watch a program of that name: evtop -- %s", argv[1]);
	if (text_equal(argv[1], "top"))
		TEXT_COPY(
			advice,
			"For what perf top shows, run evtop and press f. To watch top itself: evtop -- top");
	if (text_equal(argv[1], "annotate"))
		TEXT_COPY(advice,
			  "evtop does not annotate assembly. Use perf record and perf annotate.");
	nearest_advise(&nearest, error, advice);
	return -EINVAL;
}
