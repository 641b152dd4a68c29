#include "base/worker.h"

#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define ABANDON_SIGNAL SIGRTMIN

/* A deadline passes in steps, so that a time in which all of evtop was stopped costs only one. */
enum {
	DEADLINE_STEPS = 10
};

static const struct pollfd *wake_event(const struct worker *worker)
{
	return &worker->watched.at[worker->watched.len - 1];
}

void worker_watch(struct worker *worker, int fd)
{
	*VEC_PUSH(worker->watched) = (struct pollfd){ .fd = fd, .events = POLLIN };
}

static void *enter(void *context)
{
	const struct worker *worker = context;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, ABANDON_SIGNAL);
	pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
	pthread_setname_np(pthread_self(), worker->name);
	worker->run(worker->context);
	return NULL;
}

int worker_start(struct worker *worker, const char *name, void (*run)(void *context), void *context,
		 struct error *error)
{
	const int fd = eventfd(0, EFD_CLOEXEC);
	int failure;

	if (fd < 0)
		return error_from_errno(error, "cannot start a thread");
	worker_watch(worker, fd);
	worker->name = name;
	worker->run = run;
	worker->context = context;
	worker->state = WORKER_RUNNING; /* first, since the thread may wake itself at once */
	if ((failure = pthread_create(&worker->thread, NULL, enter, worker))) {
		worker->state = WORKER_IDLE;
		close(fd);
		worker->watched.len--;
		return error_set(error, failure, "cannot start a thread: %s", strerror(failure));
	}
	return 0;
}

void worker_wake(const struct worker *worker)
{
	if (worker->state == WORKER_RUNNING)
		eventfd_write(wake_event(worker)->fd, 1);
}

bool worker_wait(struct worker *worker, uint64_t most_ns)
{
	const struct timespec most = clock_to_timespec(most_ns);
	eventfd_t wakes;

	if (!worker->finishing &&
	    ppoll(worker->watched.at, worker->watched.len, most_ns == WORKER_FOREVER ? NULL : &most,
		  NULL) > 0 &&
	    wake_event(worker)->revents)
		eventfd_read(wake_event(worker)->fd, &wakes);
	return !worker->finishing;
}

static uint64_t cpu_time(const struct worker *worker)
{
	struct timespec used = { 0 };
	clockid_t clock;

	if (pthread_getcpuclockid(worker->thread, &clock) == 0)
		clock_gettime(clock, &used);
	return clock_from_timespec(used);
}

static bool join(const struct worker *worker, uint64_t deadline_ns)
{
	uint64_t used_ns = 0;

	for (unsigned idle_steps = 0; idle_steps < DEADLINE_STEPS;) {
		const uint64_t before_ns = used_ns;
		const struct timespec end = clock_time_of_day_in(deadline_ns / DEADLINE_STEPS);

		if (pthread_timedjoin_np(worker->thread, NULL, &end) == 0)
			return true;
		used_ns = cpu_time(worker);
		idle_steps = used_ns == before_ns ? idle_steps + 1 : 0;
	}
	return false;
}

static void sleep_for_ever(int signal)
{
	(void)signal;
	for (;;)
		pause();
}

/* A thread takes a pending signal on its way out of the kernel, before any code of its own. */
static void abandon(const struct worker *worker)
{
	struct sigaction action = { .sa_handler = sleep_for_ever };

	sigfillset(&action.sa_mask);
	sigaction(ABANDON_SIGNAL, &action, NULL);
	pthread_kill(worker->thread, ABANDON_SIGNAL);
	pthread_detach(worker->thread);
}

bool worker_finish(struct worker *worker, uint64_t deadline_ns)
{
	if (worker->state == WORKER_RUNNING) {
		worker->finishing = true;
		worker_wake(worker);
		worker->state = join(worker, deadline_ns) ? WORKER_IDLE : WORKER_ABANDONED;
		if (worker->state == WORKER_IDLE)
			close(wake_event(worker)->fd);
		else
			abandon(worker);
	}
	if (worker->state == WORKER_ABANDONED)
		return false;
	VEC_FREE(worker->watched);
	return true;
}
