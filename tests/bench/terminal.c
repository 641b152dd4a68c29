/*
 * terminal WHAT WORD KEYS COMMAND...: runs a full-screen program on a terminal of 160x45, types the
 * keys once it has drawn the word, and prints one figure about it. The program must quit at a q.
 *   first    nanoseconds from its start to that word
 *   cpu      nanoseconds of CPU time in ten seconds, after two in which it settles
 *   memory   resident KiB by then
 *   beside   no figure of its own: once the program has settled, it runs KEYS as a shell command
 */
#include <poll.h>
#include <pty.h>
#include <stdio.h>
#include <sys/wait.h>

#include "tests/workloads/workload.h"

#define SECOND 1000000000LL

/* Reads the screen until the word comes, the time is up or the program ends. */
static int read_until(int terminal, const char *word, long long wait_ns)
{
	struct pollfd output = { .fd = terminal, .events = POLLIN };
	const long long deadline = now_ns() + wait_ns;
	char text[65536];

	while (now_ns() < deadline) {
		if (poll(&output, 1, 100) < 1)
			continue;
		const ssize_t size = read(terminal, text, sizeof(text));

		if (size < 1)
			break;
		if (word && memmem(text, (size_t)size, word, strlen(word)))
			return 1;
	}
	return 0;
}

static void type(int terminal, const char *keys)
{
	if (write(terminal, keys, strlen(keys)) < 0)
		err(1, "the terminal");
}

static long long cpu_ns(pid_t pid)
{
	struct timespec time;
	clockid_t clock;

	if (clock_getcpuclockid(pid, &clock) || clock_gettime(clock, &time))
		errx(1, "the program has ended");
	return time.tv_sec * SECOND + time.tv_nsec;
}

static long long resident_kib(pid_t pid)
{
	char path[32], text[128] = "";

	snprintf(path, sizeof(path), "/proc/%d/statm", pid);
	FILE *file = fopen(path, "re");

	if (!file || !fgets(text, sizeof(text), file))
		errx(1, "the program has ended");
	fclose(file);
	return strtoll(text + strcspn(text, " "), NULL, 10) * getpagesize() / 1024;
}

static void run_beside(int terminal, const char *command)
{
	int status;

	read_until(terminal, NULL, SECOND * 3 / 10);
	const pid_t shell = fork();

	if (!shell) {
		execlp("sh", "sh", "-c", command, NULL);
		_exit(127);
	}
	while (!waitpid(shell, &status, WNOHANG))
		read_until(terminal, NULL, SECOND / 10);
	if (shell < 0 || status)
		errx(1, "'%s' failed", command);
}

int main(int argc, char **argv)
{
	const struct winsize size = { .ws_row = 45, .ws_col = 160 };
	const long long start = now_ns();
	long long figure;
	int terminal;

	if (argc < 5)
		errx(2, "usage: terminal first|cpu|memory|beside WORD KEYS COMMAND...");
	const pid_t child = forkpty(&terminal, NULL, NULL, &size);

	if (child == 0) {
		setenv("TERM", "xterm", 1);
		execvp(argv[4], argv + 4);
		_exit(127);
	}
	if (child < 0 || !read_until(terminal, argv[2], 30 * SECOND))
		errx(1, "%s never drew '%s'", argv[4], argv[2]);
	figure = now_ns() - start;
	if (strcmp(argv[1], "beside") == 0) {
		run_beside(terminal, argv[3]);
	} else if (strcmp(argv[1], "first") != 0) {
		read_until(terminal, NULL, SECOND * 3 / 2);
		type(terminal, argv[3]);
		read_until(terminal, NULL, SECOND / 2);
		figure = -cpu_ns(child);
		read_until(terminal, NULL, 10 * SECOND);
		figure += cpu_ns(child);
	}
	if (strcmp(argv[1], "memory") == 0)
		figure = resident_kib(child);
	type(terminal, "q");
	read_until(terminal, NULL, 30 * SECOND);
	waitpid(child, NULL, 0);
	if (strcmp(argv[1], "beside") != 0)
		printf("%lld\n", figure);
	return 0;
}
