/* values WHAT: makes tracepoints fire with fields whose values are known. */
#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "tests/workloads/workload.h"

/* Connects three times to a listener of its own, and prints that one's port. */
static void connect_to_self(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t size = sizeof(address);
	const int listener = socket(AF_INET, SOCK_STREAM, 0);

	if (listener < 0 || bind(listener, (struct sockaddr *)&address, size) ||
	    listen(listener, 8) || getsockname(listener, (struct sockaddr *)&address, &size))
		err(1, "listen");
	for (int i = 0; i < 3; i++) {
		const int client = socket(AF_INET, SOCK_STREAM, 0);

		if (client < 0 || connect(client, (struct sockaddr *)&address, size) ||
		    write(client, "hello", 5) != 5)
			err(1, "connect");
	}
	printf("%d\n", ntohs(address.sin_port));
}

static void ignore(int number)
{
	(void)number;
}

/* SIGUSR1 five times, SIGWINCH twice, and seven sleeps. */
static void signal_and_sleep(void)
{
	signal(SIGUSR1, ignore);
	signal(SIGWINCH, ignore);
	for (int i = 0; i < 7; i++) {
		raise(i < 5 ? SIGUSR1 : SIGWINCH);
		usleep(1000);
	}
}

/* Six calls that all fail: three with a name, then with a long one, with none, and with a bad one.
 */
static void remove_nothing(void)
{
	char name[400] = "no such file";

	for (int i = 0; i < 3; i++)
		syscall(SYS_unlinkat, AT_FDCWD, name, 0);
	memset(name, 'x', sizeof(name) - 1);
	syscall(SYS_unlinkat, AT_FDCWD, name, 0);
	syscall(SYS_unlinkat, AT_FDCWD, NULL, 0);
	syscall(SYS_unlinkat, AT_FDCWD, 1L, 0);
}

int main(int count, char **arguments)
{
	const char *what = count == 2 ? arguments[1] : "";

	if (!strcmp(what, "tcp"))
		connect_to_self();
	else if (!strcmp(what, "signals"))
		signal_and_sleep();
	else if (!strcmp(what, "paths"))
		remove_nothing();
	else
		errx(2, "usage: values tcp|signals|paths");
	return 0;
}
