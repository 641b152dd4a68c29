#include "base/cpu_limit.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"

#define LIMIT_SIGNAL (SIGRTMAX - 1)

struct call {
	sigjmp_buf way_out;
	volatile sig_atomic_t running;
};

static void abandon(int number, siginfo_t *info, void *registers)
{
	struct call *call = info->si_value.sival_ptr;

	(void)number, (void)registers;
	if (info->si_code == SI_TIMER && call->running)
		siglongjmp(call->way_out, 1);
}

static bool run_until(timer_t timer, const struct itimerspec *limit, struct call *call,
		      void (*run)(void *context), void *context)
{
	if (sigsetjmp(call->way_out, 0))
		return false;
	call->running = true;
	timer_settime(timer, 0, limit, NULL);
	run(context);
	call->running = false;
	return true;
}

bool cpu_limit_call(void (*run)(void *context), void *context, uint64_t limit_ns)
{
	const struct itimerspec limit = { .it_value = { (time_t)(limit_ns / NS_PER_S),
							(long)(limit_ns % NS_PER_S) } };
	const struct sigaction action = { .sa_sigaction = abandon, .sa_flags = SA_SIGINFO };
	struct call call = { .running = false };
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID,
				  .sigev_signo = LIMIT_SIGNAL,
				  .sigev_value.sival_ptr = &call };
	sigset_t wanted, before;
	timer_t timer;
	bool finished;

	event._sigev_un._tid = gettid();
	if (sigaction(LIMIT_SIGNAL, &action, NULL) < 0 ||
	    timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) < 0)
		return false;
	sigemptyset(&wanted);
	sigaddset(&wanted, LIMIT_SIGNAL);
	pthread_sigmask(SIG_UNBLOCK, &wanted, &before);
	finished = run_until(timer, &limit, &call, run, context);
	timer_delete(timer);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return finished;
}
