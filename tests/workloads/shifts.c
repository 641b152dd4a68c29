/*
 * shifts REGIONS [PROCESSES THREADS [WORK_US]]: each thread, named `shift-worker`, goes through
 * that many regions `shift`, of 4 ms of work, or WORK_US, and 6 ms of sleep. One thread alone
 * shares its CPU with a process `shift-rival` that never sleeps; several are each other's rivals.
 *
 * It prints, as JSON, where the time in all regions went. A thread cannot read its clocks at the
 * very edge of a region, and may lose its CPU in between, so it reads them on both sides: the truth
 * lies between `inner` and `outer`.
 */
#include <evtop.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "tests/workloads/workload.h"

#define SITE static __attribute__((noinline))

enum {
	WORK_NS = 4000000,
	REST_US = 6000,
	THREADS_MAX = 64
};

struct clocks {
	long long wall, running, runnable;
};

/* Shared by all processes. */
struct totals {
	long regions; /* for each thread */
	long work_ns;
	struct clocks inner, outer, resting;
};

static long long read_run_delay(int schedstat)
{
	char text[128] = "";

	if (pread(schedstat, text, sizeof(text) - 1, 0) <= 0 || !strchr(text, ' '))
		err(1, "schedstat");
	return strtoll(strchr(text, ' '), NULL, 10);
}

/* All three are from one stay on the CPU. */
static struct clocks read_clocks(int schedstat)
{
	struct clocks now;

	do {
		now.runnable = read_run_delay(schedstat);
		now.running = thread_cpu_ns();
		now.wall = now_ns();
	} while (read_run_delay(schedstat) != now.runnable);
	return now;
}

static void add_span(struct clocks *sum, const struct clocks *from, const struct clocks *to)
{
	__atomic_fetch_add(&sum->wall, to->wall - from->wall, __ATOMIC_RELAXED);
	__atomic_fetch_add(&sum->running, to->running - from->running, __ATOMIC_RELAXED);
	__atomic_fetch_add(&sum->runnable, to->runnable - from->runnable, __ATOMIC_RELAXED);
}

SITE void do_work(long ns)
{
	for (const long long until = thread_cpu_ns() + ns; thread_cpu_ns() < until;)
		run_loop(20000);
}

SITE void take_rest(void)
{
	const struct timespec rest = { 0, REST_US * 1000L };

	if (nanosleep(&rest, NULL))
		err(1, "nanosleep");
}

static void *work_shifts(void *context)
{
	struct totals *totals = context;
	const int schedstat = open("/proc/thread-self/schedstat", O_RDONLY);

	prctl(PR_SET_NAME, "shift-worker");
	for (long i = 0; i < totals->regions; i++) {
		const struct clocks before = read_clocks(schedstat);

		evtop_begin("shift");
		const struct clocks begun = read_clocks(schedstat);

		do_work(totals->work_ns);
		const struct clocks worked = read_clocks(schedstat);

		take_rest();
		const struct clocks rested = read_clocks(schedstat);

		evtop_end();
		const struct clocks after = read_clocks(schedstat);

		add_span(&totals->inner, &begun, &rested);
		add_span(&totals->outer, &before, &after);
		add_span(&totals->resting, &worked, &rested);
	}
	return NULL;
}

static void in_threads(long count, struct totals *totals)
{
	pthread_t threads[THREADS_MAX];

	for (long i = 0; i < count; i++)
		if (i == THREADS_MAX || pthread_create(&threads[i], NULL, work_shifts, totals))
			errx(1, "cannot have %ld threads", count);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

static void in_processes(long count, long threads, struct totals *totals)
{
	int status;

	while (count-- > 0)
		if (fork_named("shifts") == 0) {
			in_threads(threads, totals);
			_exit(0);
		}
	while (wait(&status) > 0)
		if (status)
			errx(1, "a child failed");
}

static void beside_rival(struct totals *totals)
{
	run_on(sched_getcpu());
	const pid_t rival = fork_named("shift-rival");

	if (!rival)
		for (;;)
			run_loop(1000);
	in_threads(1, totals);
	kill(rival, SIGKILL);
	wait(NULL);
}

static void print_clocks(const char *name, const struct clocks *sum)
{
	printf("\"%s\":{\"total_ns\":%lld,\"running_ns\":%lld,\"runnable_ns\":%lld},", name,
	       sum->wall, sum->running, sum->runnable);
}

int main(int argc, char **argv)
{
	struct totals *totals = mmap(NULL, sizeof(*totals), PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (argc != 2 && argc != 4 && argc != 5)
		errx(2, "usage: shifts REGIONS [PROCESSES THREADS [WORK_US]]");
	if (totals == MAP_FAILED)
		err(1, "mmap");
	map_everything();
	totals->regions = number(argv[1]);
	totals->work_ns = argc == 5 ? number(argv[4]) * 1000 : WORK_NS;
	if (argc == 2)
		beside_rival(totals);
	else
		in_processes(number(argv[2]), number(argv[3]), totals);
	printf("{");
	print_clocks("inner", &totals->inner);
	print_clocks("outer", &totals->outer);
	printf("\"blocked_ns\":%lld}\n",
	       totals->resting.wall - totals->resting.running - totals->resting.runnable);
	return 0;
}
