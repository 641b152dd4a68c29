/*
 * act STEP...: does each step in turn. A step is VERB=ARGUMENT, from the table below. Any other
 * word is a control command: it goes to $PERF_CTL_FD with a newline and a NUL, and five bytes are
 * read from $PERF_CTL_ACK_FD. The exit status is 3 if one was not "ack".
 */
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "tests/workloads/workload.h"

static int command(const char *text)
{
	char line[512], ack[5];
	const size_t size = strlen(text) + 2;

	if (size > sizeof(line))
		errx(2, "too long");
	memcpy(mempcpy(line, text, size - 2), "\n", 2);
	if (write((int)number(getenv("PERF_CTL_FD")), line, size) != (ssize_t)size ||
	    read((int)number(getenv("PERF_CTL_ACK_FD")), ack, sizeof(ack)) != sizeof(ack))
		err(1, "the control channel");
	return memcmp(ack, "ack\n", sizeof(ack)) == 0 ? 0 : 3;
}

static void touch(const char *pages)
{
	touch_pages(number(pages));
}

static void populate(const char *pages)
{
	if (mmap(NULL, (size_t)(number(pages) * getpagesize()), PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) == MAP_FAILED)
		err(1, "mmap");
}

static void call(const char *times)
{
	for (long left = number(times); left > 0; left--)
		syscall(SYS_getppid);
}

/* To each offset from 0, on the descriptors 900 and 901 in turn, which are not open. */
static void seek(const char *times)
{
	const long end = number(times);

	for (long offset = 0; offset < end; offset++)
		lseek(900 + (int)(offset % 2), offset, SEEK_SET);
}

/* On a slow machine a nap may be over before the task has left its CPU. */
static void nap(const char *times)
{
	for (long left = number(times); left > 0; left--)
		sleep_us(1000);
}

static void pause_ms(const char *ms)
{
	sleep_us(number(ms) * 1000);
}

static void spin(const char *ms)
{
	const clock_t until = clock() + number(ms) * (CLOCKS_PER_SEC / 1000);

	while (clock() < until)
		;
}

static void pin(const char *cpu)
{
	run_on(number(cpu));
}

/* Start on CPU 0. */
static void hop(const char *times)
{
	for (long done = 1; done <= number(times); done++)
		run_on(done % 2);
}

static void loop(const char *turns)
{
	run_loop((unsigned long)number(turns));
}

static void empty_windows(const char *times)
{
	for (long left = number(times); left > 0; left--)
		if (command("enable") || command("disable"))
			errx(3, "not acked");
}

/* One call in each. */
static void distinct_windows(const char *count)
{
	char begin[32];

	for (long left = number(count); left > 0; left--) {
		snprintf(begin, sizeof(begin), "begin w%ld", left);
		if (command(begin))
			errx(3, "not acked");
		call("1");
		if (command("end"))
			errx(3, "not acked");
	}
}

static void *call_in_thread(void *times)
{
	call(times);
	return NULL;
}

static void thread_calls(const char *times)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, call_in_thread, (void *)times) ||
	    pthread_join(thread, NULL))
		errx(1, "pthread_create");
}

static void *touch_in_thread(void *pages)
{
	touch(pages);
	spin("100");
	return NULL;
}

/* A thread that touches the pages, runs for 100 ms and exits. */
static void thread_touches(const char *pages)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, touch_in_thread, (void *)pages) ||
	    pthread_join(thread, NULL))
		errx(1, "pthread_create");
}

static void *idle(void *unused)
{
	pause();
	return unused;
}

static void idle_threads(const char *count)
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 256 * 1024);
	for (long left = number(count); left > 0; left--)
		if (pthread_create(&thread, &small, idle, NULL))
			errx(1, "pthread_create");
}

/* What follows runs in a child, which the parent waits for. */
static void go_on_in_child(const char *unused)
{
	const pid_t child = fork();
	int status;

	(void)unused;
	if (child)
		_exit(child > 0 && waitpid(child, &status, 0) > 0 && WIFEXITED(status)
			      ? WEXITSTATUS(status)
			      : 1);
}

/* Hits a byte back and forth with a child. On one CPU, each return is two switches. */
static void rally(const char *returns)
{
	int there[2], back[2];
	char ball = 0;

	if (pipe(there) || pipe(back))
		err(1, "pipe");
	const pid_t child = fork();

	for (long left = number(returns); left > 0; left--)
		if (child ? write(there[1], &ball, 1) < 1 || read(back[0], &ball, 1) < 1
			  : read(there[0], &ball, 1) < 1 || write(back[1], &ball, 1) < 1)
			err(1, "rally");
	if (!child)
		_exit(0);
	waitpid(child, NULL, 0);
}

static void set_name(const char *name)
{
	prctl(PR_SET_NAME, name);
}

static const struct {
	const char *verb;
	void (*run)(const char *argument);
} steps[] = {
	{ "touch=", touch },
	{ "thread-touch=", thread_touches },
	{ "populate=", populate },
	{ "call=", call },
	{ "seek=", seek },
	{ "nap=", nap },
	{ "sleep=", pause_ms },
	{ "spin=", spin },
	{ "cpu=", pin },
	{ "hop=", hop },
	{ "loop=", loop },
	{ "empty=", empty_windows },
	{ "windows=", distinct_windows },
	{ "thread-call=", thread_calls },
	{ "threads=", idle_threads },
	{ "fork=", go_on_in_child },
	{ "name=", set_name },
	{ "create=", create_file },
	{ "await=", await_fifo },
	{ "rally=", rally },
};

int main(int argc, char **argv)
{
	const size_t count = sizeof(steps) / sizeof(steps[0]);
	int status = 0;

	map_everything();
	for (int i = 1; i < argc; i++) {
		size_t step = 0;

		while (step < count &&
		       strncmp(argv[i], steps[step].verb, strlen(steps[step].verb)) != 0)
			step++;
		if (step < count)
			steps[step].run(argv[i] + strlen(steps[step].verb));
		else
			status |= command(argv[i]);
	}
	return status;
}
