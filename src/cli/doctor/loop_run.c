#include "cli/doctor/loop_run.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "kernel/host/self.h"

#define SELF "/proc/self/exe"

/*
 * A descriptor of evtop's program, for the command to inherit. The kernel takes a task's counters
 * away when it gains capabilities from a file, so such a file is copied.
 */
static int open_program(void)
{
	int program = open(SELF, O_RDONLY | O_CLOEXEC), inherited;

	if (program >= 0 && getauxval(AT_SECURE)) {
		const int copy = memfd_create("evtop", MFD_CLOEXEC);

		while (copy >= 0 && sendfile(copy, program, NULL, INT_MAX) > 0)
			continue;
		file_close(&program);
		program = copy;
	}
	inherited = program < 0 ? -1 : self_move_fd_up(program);
	if (inherited >= 0)
		fcntl(inherited, F_SETFD, 0);
	return inherited;
}

/* Returns the wait status, or -errno. */
static int spawn(const struct loop_run *run, int program, int output, int messages)
{
	char path[32], cpu[32], millions[48];
	const char *const words[] = { "evtop",           "stat",      "--quiet",
				      "--export-json=-", run->option, "-e",
				      run->events,       "--",        path,
				      "known-loop",      cpu,         millions,
				      run->loop_option,  NULL };
	posix_spawn_file_actions_t actions;
	int code, status = 0;
	pid_t pid;

	TEXT_FORMAT(path, "/proc/self/fd/%d", program);
	TEXT_FORMAT(cpu, "--cpu=%d", run->cpu);
	TEXT_FORMAT(millions, "--millions=%llu", (unsigned long long)run->millions);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, messages, STDERR_FILENO);
	code = posix_spawn(&pid, SELF, &actions, NULL, (char *const *)words, environ);
	posix_spawn_file_actions_destroy(&actions);
	while (!code && waitpid(pid, &status, 0) < 0 && errno == EINTR)
		continue;
	return code ? -code : status;
}

static void quote_message(int messages, struct error *error)
{
	char text[sizeof(error->cause)] = "";

	if (pread(messages, text, sizeof(text) - 1, 0) <= 0)
		TEXT_COPY(text, "evtop stat failed, and said nothing");
	error_describe(error, "%.*s", (int)strcspn(text, "\n"), text);
}

json_object *loop_run_export(const struct loop_run *run, struct error *error)
{
	int program = open_program(), output = memfd_create("export", MFD_CLOEXEC),
	    messages = memfd_create("messages", MFD_CLOEXEC);
	const int status = program < 0 || output < 0 || messages < 0
				   ? -errno
				   : spawn(run, program, output, messages);
	json_object *export = NULL;

	if (!status && lseek(output, 0, SEEK_SET) == 0)
		export = json_object_from_fd(output);
	if (status < 0)
		error_describe(error, "cannot run evtop stat: %s", strerror(-status));
	else if (!export)
		quote_message(messages, error);
	file_close(&program);
	file_close(&output);
	file_close(&messages);
	return export;
}
