#include "base/isolate.h"
#include "base/compat.h"

#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* The sanitizers take any clone() for a fork. */
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
#define CAN_SHARE_MEMORY false
#else
#define CAN_SHARE_MEMORY true
#endif

enum {
	STACK_BYTES = 96 << 10
};

struct call {
	void (*run)(void *context);
	void *context;
};

/* The calling thread sleeps meanwhile, so the child can use its errno and its part of the heap. */
static int enter(void *context)
{
	const struct call *call = context;
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	close_range(0, UINT_MAX, CLOSE_RANGE_UNSHARE);
	call->run(call->context);
	return 0;
}

void isolate_call(void (*run)(void *context), void *context)
{
	_Alignas(16) char stack[STACK_BYTES];
	struct call call = { run, context };
	const pid_t child = CAN_SHARE_MEMORY ? clone(enter, stack + sizeof(stack),
						     CLONE_VM | CLONE_VFORK | CLONE_FILES, &call)
					     : -1;

	if (child < 0)
		run(context);
	else
		waitpid(child, NULL, (int)__WCLONE);
}
