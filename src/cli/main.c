#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/commands.h"
#include "kernel/host/access.h"
#include "kernel/host/launch.h"
#include "kernel/host/self.h"

/* Any thread may get here, with any lock held, so this uses neither the heap nor a stream. */
static void on_out_of_memory(void)
{
	const pid_t command = launch_running();
	struct error error;
	char text[sizeof(error) + 128];

	access_explain_memory(&error);
	TEXT_FORMAT(text, "evtop: %s%s\n", error.cause,
		    command ? ". Counting ends with no totals, and the command runs on" : "");
	if (error.remedy[0])
		TEXT_APPEND(text, "       %s\n", error.remedy);
	(void)!write(STDERR_FILENO, text, strlen(text));
	if (command)
		command_await_exec(command);
	_exit(EXIT_OWN_FAILURE);
}

int main(int argc, char **argv)
{
	struct error error;
	int status;

	self_fill_standard_fds();
	at_quick_exit(on_out_of_memory);
	self_prepare_memory();
	status = commands_run(argc, argv, &error);
	if (status >= 0 && (fflush(stdout) || ferror(stdout)))
		status = error_from_errno(&error, "cannot write to standard output");
	if (status >= 0 && alloc_is_short()) {
		status = access_explain_memory(&error);
		TEXT_APPEND(error.cause, ", so the results are incomplete");
	}
	if (status >= 0)
		return status;
	commands_complain(&error);
	return EXIT_OWN_FAILURE;
}
