#include <stdio.h>

#include "cli/commands.h"
#include "kernel/host/self.h"

int main(int argc, char **argv)
{
	struct error error;
	int status;

	self_fill_standard_fds();
	status = commands_run(argc, argv, &error);
	if (status >= 0 && (fflush(stdout) || ferror(stdout)))
		status = error_from_errno(&error, "cannot write to standard output");
	if (status >= 0)
		return status;
	commands_complain(&error);
	return EXIT_OWN_FAILURE;
}
