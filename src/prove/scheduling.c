/* The deeds that switch, wake and migrate. */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/clock.h"
#include "prove/workload.h"

#define NAP_NS (500 * NS_PER_US)
#define LONG_CALL_NS (30 * NS_PER_MS) /* three ticks of the slowest clock */

enum {
	ZEROES_SIZE = 1024 * 1024,
	ZEROES_PARTS = 1024,
};

static void beat(struct bench *bench)
{
	++*bench->pulse;
}

static void beat_and_yield(struct bench *bench)
{
	beat(bench);
	sched_yield();
}

static bool share_pulse(struct bench *bench)
{
	void *memory = mmap(NULL, bench->page_size, PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	bench->pulse = memory;
	return memory != MAP_FAILED || bench_fail(bench, "map memory");
}

bool scheduling_rival(struct bench *bench)
{
	return share_pulse(bench) && bench_fork(bench, beat_and_yield);
}

bool scheduling_far_rival(struct bench *bench)
{
	return share_pulse(bench) && bench_fork(bench, beat) &&
	       bench_bind(bench, bench->partner, bench->cpus[1]);
}

/* Only a real-time task can be sure to have no rival. It is one for about a millisecond. */
bool scheduling_alone(struct bench *bench)
{
	return !sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 }) ||
	       bench_fail(bench, "take a real-time priority, to have the CPU alone");
}

static void echo_after(const struct bench *bench, uint64_t delay_ns)
{
	char byte;

	if (read(bench->to_partner, &byte, 1) != 1)
		_exit(1);
	if (delay_ns)
		clock_sleep(delay_ns);
	if (write(bench->from_partner, &byte, 1) != 1)
		_exit(1);
}

static void echo(struct bench *bench)
{
	echo_after(bench, 0);
}

static void echo_slowly(struct bench *bench)
{
	echo_after(bench, NAP_NS);
}

static bool fork_with_pipes(struct bench *bench, void (*step)(struct bench *bench))
{
	int there[2], back[2];

	if (pipe(there) || pipe(back))
		return bench_fail(bench, "make a pipe");
	bench->to_partner = there[0];
	bench->from_partner = back[1];
	if (!bench_fork(bench, step))
		return false;
	bench->to_partner = there[1];
	bench->from_partner = back[0];
	return true;
}

bool scheduling_echo(struct bench *bench)
{
	return fork_with_pipes(bench, echo) && scheduling_ask(bench);
}

bool scheduling_slow_echo(struct bench *bench)
{
	return fork_with_pipes(bench, echo_slowly);
}

static void interrupt(int signal)
{
	(void)signal;
}

bool scheduling_zeroes(struct bench *bench)
{
	struct sigevent expiry = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1 };

	bench->file = open("/dev/zero", O_RDONLY | O_CLOEXEC);
	if (bench->file < 0)
		return bench_fail(bench, "open /dev/zero");
	signal(SIGUSR1, interrupt);
	if (timer_create(CLOCK_MONOTONIC, &expiry, &bench->timer))
		return bench_fail(bench, "create a timer");
	bench->memory =
		mmap(NULL, ZEROES_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	return (bench->memory != MAP_FAILED || bench_fail(bench, "map memory")) &&
	       scheduling_rival(bench);
}

bool scheduling_sleep(struct bench *bench)
{
	(void)bench;
	clock_sleep(NAP_NS);
	return true;
}

bool scheduling_yield(struct bench *bench)
{
	(void)bench;
	sched_yield();
	return true;
}

/* One yield may not be enough: the scheduler is free to pick the same task again. */
bool scheduling_give_way(struct bench *bench)
{
	for (const uint64_t before = *bench->pulse; *bench->pulse == before;)
		sched_yield();
	return true;
}

bool scheduling_outlast(struct bench *bench)
{
	for (const uint64_t before = *bench->pulse; *bench->pulse == before;)
		;
	return true;
}

/* The timer cuts the call short. One of CPU time would go off only once the call had returned. */
bool scheduling_long_call(struct bench *bench)
{
	const struct timespec period = clock_to_timespec(LONG_CALL_NS);
	struct iovec parts[ZEROES_PARTS];

	for (size_t i = 0; i < ZEROES_PARTS; i++)
		parts[i] = (struct iovec){ (void *)bench->memory, ZEROES_SIZE };
	timer_settime(bench->timer, 0, &(struct itimerspec){ period, period }, NULL);
	return readv(bench->file, parts, ZEROES_PARTS) > 0 || bench_fail(bench, "read /dev/zero");
}

bool scheduling_ask(struct bench *bench)
{
	char byte = 0;

	return (write(bench->to_partner, &byte, 1) == 1 &&
		read(bench->from_partner, &byte, 1) == 1) ||
	       bench_fail(bench, "reach the child");
}

bool scheduling_move_self(struct bench *bench)
{
	return bench_bind(bench, 0, bench->cpus[++bench->moves % 2]);
}

/* The nap lets the child leave its CPU: one that is running is moved by a kernel thread. */
bool scheduling_move_partner(struct bench *bench)
{
	clock_sleep(NAP_NS);
	return bench_bind(bench, bench->partner, bench->cpus[++bench->moves % 2]) &&
	       scheduling_ask(bench);
}

/* Reading the thread's clock also makes the scheduler bring its account up to date. */
bool scheduling_spin(struct bench *bench)
{
	(void)bench;
	for (const uint64_t end = clock_thread_cpu() + NS_PER_MS; clock_thread_cpu() < end;)
		for (const uint64_t look = clock_now() + NAP_NS / 5; clock_now() < look;)
			;
	return true;
}

/* A wake-up has the same effect, but only between CPUs that share a cache. */
bool scheduling_requeue(struct bench *bench)
{
	clock_sleep(NAP_NS);
	return !sched_setscheduler(bench->partner, ++bench->moves % 2 ? SCHED_BATCH : SCHED_OTHER,
				   &(struct sched_param){ 0 }) ||
	       bench_fail(bench, "change the child's policy");
}
