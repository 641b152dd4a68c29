/*
 * turnover FILE: starts one short process after another for as long as FILE exists, and prints how
 * many. Each has a command line, a name, a thread's name and a window that none had before. The
 * window is one of the control channel if there is one, and otherwise a region. In it, the thread
 * calls getppid once.
 */
#include <evtop.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "tests/workloads/workload.h"

static void take_name(const char *prefix, const char *serial)
{
	char name[16];

	snprintf(name, sizeof(name), "%s%s", prefix, serial);
	prctl(PR_SET_NAME, name);
}

static void tell(const char *verb, const char *serial)
{
	char ack[5];

	if (dprintf((int)number(getenv("PERF_CTL_FD")), "%s%s\n", verb, serial) < 0 ||
	    read((int)number(getenv("PERF_CTL_ACK_FD")), ack, sizeof(ack)) != sizeof(ack))
		err(1, "the control channel");
}

static void *work(void *serial)
{
	const int gated = getenv("PERF_CTL_FD") != NULL;

	take_name("turn-t", serial);
	if (gated)
		tell("begin ", serial);
	else
		evtop_begin(serial);
	syscall(SYS_getppid);
	touch_pages(4);
	usleep(2000);
	if (gated)
		tell("end", "");
	else
		evtop_end();
	return NULL;
}

int main(int argc, char **argv)
{
	long started = 0;
	pthread_t thread;

	if (argc == 3) {
		take_name("turn-p", argv[2]);
		return pthread_create(&thread, NULL, work, argv[2]) || pthread_join(thread, NULL);
	}
	if (argc != 2)
		errx(2, "usage: turnover FILE");
	for (; !access(argv[1], F_OK); started++) {
		char serial[24];
		int status;

		snprintf(serial, sizeof(serial), "%ld", started);
		if (!fork()) {
			execl(argv[0], argv[0], argv[1], serial, NULL);
			_exit(1);
		}
		if (wait(&status) < 0 || status)
			errx(1, "a child failed");
	}
	printf("%ld\n", started);
	return 0;
}
