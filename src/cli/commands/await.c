/*
 * evtop await: what evtop turns into when it has no memory left while its command runs. Executing
 * itself anew frees everything and closes every counter and probe, yet the command keeps its
 * parent, and with it its terminal and the caller who waits for it.
 */
#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/commands.h"
#include "kernel/host/self.h"

void command_await_exec(pid_t pid)
{
	char number[16];

	TEXT_FORMAT(number, "%d", pid);
	execl("/proc/self/exe", "evtop", command_await.syntax.name, number, (char *)NULL);
}

static int run(void *request, struct error *error)
{
	const char *text = *(const char **)request;
	sigset_t signals;
	uint64_t number;

	if (!text || !text_to_u64(text, &number) || !number || number > INT32_MAX)
		return error_set(error, EINVAL, "await needs the id of a child process");
	const pid_t pid = (pid_t)number;
	const bool own_group = getpgid(pid) == pid;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	self_add_endings(&signals);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	while (waitpid(pid, NULL, WNOHANG) == 0) {
		siginfo_t info;
		const int signal = sigwaitinfo(&signals, &info);

		/* The terminal's keys reach a command that is in evtop's group by themselves. */
		if (signal > 0 && signal != SIGCHLD &&
		    (own_group || info.si_code != SI_KERNEL || signal == SIGHUP))
			kill(own_group ? -pid : pid, signal);
	}
	return EXIT_OWN_FAILURE;
}

const struct command command_await = {
	.syntax = { .name = "await", .operand = { .argument = ARG("PID"), .handler = parser_set_once }, },
	.usage = "PID",
	.description = "Waits for a command. evtop uses it after it has run out of memory.\n",
	.request_size = sizeof(const char *),
	.run = run,
};
