/* The workloads that switch, wake and migrate. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "prove/workload.h"

#define NAP_NS 500000
#define LONG_CALL_NS 30000000 /* three ticks of the slowest clock */
#define ZEROES_SIZE (1024UL * 1024)
#define ZEROES_PARTS 1024

static void nap(void)
{
	nanosleep(&(struct timespec){ .tv_nsec = NAP_NS }, NULL);
}

static int64_t microseconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void beat(struct workload *workload)
{
	++*workload->rival_progress;
}

static void beat_and_yield(struct workload *workload)
{
	beat(workload);
	sched_yield();
}

static bool share_pulse(struct workload *workload)
{
	void *memory = mmap(NULL, workload->page_size, PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	workload->rival_progress = memory;
	return memory != MAP_FAILED || workload_fail(workload, "map memory");
}

bool scheduling_rival(struct workload *workload)
{
	return share_pulse(workload) && workload_fork(workload, beat_and_yield);
}

bool scheduling_far_rival(struct workload *workload)
{
	return share_pulse(workload) && workload_fork(workload, beat) &&
	       workload_bind(workload, workload->partner, workload->cpus[1]);
}

/* Only a real-time task can be sure to have no rival. It is one for about a millisecond. */
bool scheduling_alone(struct workload *workload)
{
	return !sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 }) ||
	       workload_fail(workload, "take a real-time priority, to have the CPU alone");
}

static void answer(const struct workload *workload, bool after_nap)
{
	char byte;

	if (read(workload->to_partner, &byte, 1) != 1)
		_exit(1);
	if (after_nap)
		nap();
	if (write(workload->from_partner, &byte, 1) != 1)
		_exit(1);
}

static void echo(struct workload *workload)
{
	answer(workload, false);
}

static void echo_slowly(struct workload *workload)
{
	answer(workload, true);
}

static bool fork_with_pipes(struct workload *workload, void (*step)(struct workload *workload))
{
	int there[2], back[2];

	if (pipe(there) || pipe(back))
		return workload_fail(workload, "make a pipe");
	workload->to_partner = there[0];
	workload->from_partner = back[1];
	if (!workload_fork(workload, step))
		return false;
	workload->to_partner = there[1];
	workload->from_partner = back[0];
	return true;
}

bool scheduling_ask(struct workload *workload)
{
	char byte = 0;

	return (write(workload->to_partner, &byte, 1) == 1 &&
		read(workload->from_partner, &byte, 1) == 1) ||
	       workload_fail(workload, "reach the child");
}

bool scheduling_echo(struct workload *workload)
{
	return fork_with_pipes(workload, echo) && scheduling_ask(workload);
}

bool scheduling_slow_echo(struct workload *workload)
{
	return fork_with_pipes(workload, echo_slowly);
}

static void interrupt(int signal)
{
	(void)signal;
}

bool scheduling_zeroes(struct workload *workload)
{
	struct sigevent expiry = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1 };

	workload->file = open("/dev/zero", O_RDONLY | O_CLOEXEC);
	if (workload->file < 0)
		return workload_fail(workload, "open /dev/zero");
	signal(SIGUSR1, interrupt);
	if (timer_create(CLOCK_MONOTONIC, &expiry, &workload->timer))
		return workload_fail(workload, "create a timer");
	workload->memory =
		mmap(NULL, ZEROES_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	return (workload->memory != MAP_FAILED || workload_fail(workload, "map memory")) &&
	       scheduling_rival(workload);
}

bool scheduling_sleep(struct workload *workload)
{
	(void)workload;
	nap();
	return true;
}

bool scheduling_yield(struct workload *workload)
{
	(void)workload;
	sched_yield();
	return true;
}

/* One yield may not be enough: the scheduler is free to pick the same task again. */
bool scheduling_give_way(struct workload *workload)
{
	for (const uint64_t before = *workload->rival_progress;
	     *workload->rival_progress == before;)
		sched_yield();
	return true;
}

bool scheduling_outlast(struct workload *workload)
{
	for (const uint64_t before = *workload->rival_progress;
	     *workload->rival_progress == before;)
		;
	return true;
}

/* The timer cuts the call short. One of CPU time would go off only once the call had returned. */
bool scheduling_long_call(struct workload *workload)
{
	const struct timespec period = { .tv_nsec = LONG_CALL_NS };
	struct iovec parts[ZEROES_PARTS];

	for (size_t i = 0; i < ZEROES_PARTS; i++)
		parts[i] = (struct iovec){ (void *)workload->memory, ZEROES_SIZE };
	timer_settime(workload->timer, 0, &(struct itimerspec){ period, period }, NULL);
	return readv(workload->file, parts, ZEROES_PARTS) > 0 ||
	       workload_fail(workload, "read /dev/zero");
}

bool scheduling_move_self(struct workload *workload)
{
	return workload_bind(workload, 0, workload->cpus[++workload->moves % 2]);
}

/* The nap lets the child leave its CPU: one that is running is moved by a kernel thread. */
bool scheduling_move_partner(struct workload *workload)
{
	nap();
	return workload_bind(workload, workload->partner, workload->cpus[++workload->moves % 2]) &&
	       scheduling_ask(workload);
}

/* Reading the thread's clock also makes the scheduler bring its account up to date. */
bool scheduling_spin(struct workload *workload)
{
	const int64_t end = microseconds(CLOCK_THREAD_CPUTIME_ID) + 1000;

	(void)workload;
	while (microseconds(CLOCK_THREAD_CPUTIME_ID) < end)
		for (const int64_t look = microseconds(CLOCK_MONOTONIC) + 100;
		     microseconds(CLOCK_MONOTONIC) < look;)
			;
	return true;
}

/* A wake-up has the same effect, but only between CPUs that share a cache. */
bool scheduling_requeue(struct workload *workload)
{
	nap();
	return !sched_setscheduler(workload->partner,
				   ++workload->moves % 2 ? SCHED_BATCH : SCHED_OTHER,
				   &(struct sched_param){ 0 }) ||
	       workload_fail(workload, "change the child's policy");
}
