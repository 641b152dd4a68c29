/* repeat WHAT TIMES: does one thing many times, and prints the median nanoseconds that it took. */
#include <pthread.h>
#include <stdio.h>
#include <sys/syscall.h>

#include <evtop.h>

#include "tests/workloads/workload.h"

enum {
	CONTROL_FD = 7,
	ACK_FD = 8
};

static void command(const char *text)
{
	char ack[5];

	if (write(CONTROL_FD, text, strlen(text)) < 0 ||
	    read(ACK_FD, ack, sizeof(ack)) != sizeof(ack))
		err(1, "the control channel");
}

static void pair(void)
{
	command("enable\n");
	command("disable\n");
}

static void faults(void)
{
	touch_pages(100);
}

static void *yield_for_ever(void *unused)
{
	for (;;)
		sched_yield();
	return unused;
}

/* Two switches, to a rival thread and back, when both are on one CPU. */
static void switches(void)
{
	static pthread_t rival;

	if (!rival && pthread_create(&rival, NULL, yield_for_ever, NULL))
		errx(1, "pthread_create");
	sched_yield();
}

static void *return_every_ball(void *context)
{
	const int *pipes = context;
	char ball;

	while (read(pipes[0], &ball, 1) == 1 && write(pipes[3], &ball, 1) == 1)
		;
	return NULL;
}

/* Two switches again, but by waiting on pipes. */
static void rally(void)
{
	static int pipes[4];
	pthread_t partner;
	char ball = 0;

	if (!pipes[1] && (pipe(pipes) || pipe(pipes + 2) ||
			  pthread_create(&partner, NULL, return_every_ball, pipes)))
		errx(1, "cannot start the partner");
	if (write(pipes[1], &ball, 1) != 1 || read(pipes[2], &ball, 1) != 1)
		err(1, "rally");
}

static void one_syscall(void)
{
	syscall(SYS_getppid);
}

/* It has a frame, as most functions do, so its entry and its return are two instructions. */
static __attribute__((noinline, used)) void probed_function(void)
{
	static void (*volatile callee)(void) = one_syscall;

	callee();
	__asm__ volatile("");
}

static void markers(void)
{
	evtop_begin("empty");
	evtop_end();
}

/* Things too quick to time alone are timed in bursts. */
static const struct {
	const char *name;
	void (*run)(void);
	int burst;
} things[] = {
	{ "pair", pair, 1 },
	{ "faults", faults, 1 },
	{ "switches", switches, 10 },
	{ "rally", rally, 10 },
	{ "syscall", one_syscall, 50 },
	{ "markers", markers, 50 },
	{ "function", probed_function, 50 },
};

static int compare(const void *a, const void *b)
{
	const double left = *(const double *)a, right = *(const double *)b;

	return (left > right) - (left < right);
}

int main(int argc, char **argv)
{
	const size_t times = (size_t)number(argc > 2 ? argv[2] : NULL);
	double *took = calloc(times, sizeof(*took));
	size_t thing = 0;

	while (strcmp(things[thing].name, argv[1]) != 0)
		if (++thing == sizeof(things) / sizeof(things[0]))
			errx(2, "cannot repeat '%s'", argv[1]);
	for (size_t i = 0; took && i < times; i++) {
		const long long start = now_ns();

		for (int done = 0; done < things[thing].burst; done++)
			things[thing].run();
		took[i] = (double)(now_ns() - start) / things[thing].burst;
	}
	if (!took)
		err(1, "calloc");
	qsort(took, times, sizeof(*took), compare);
	printf("%.1f\n", took[times / 2]);
	free(took);
	return 0;
}
