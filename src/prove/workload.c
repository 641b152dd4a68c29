#include "prove/workload.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/text.h"

bool workload_refuse(struct workload *workload, const char *reason)
{
	TEXT_COPY(workload->obstacle, reason);
	return false;
}

bool workload_fail(struct workload *workload, const char *what)
{
	TEXT_FORMAT(workload->obstacle, "cannot %s: %s", what, strerror(errno));
	return false;
}

bool workload_bind(struct workload *workload, pid_t task, int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET((size_t)cpu, &set);
	return !sched_setaffinity(task, sizeof(set), &set) ||
	       workload_fail(workload, "choose a CPU");
}

bool workload_fork(struct workload *workload, void (*step)(struct workload *workload))
{
	const pid_t subject = getpid();

	workload->partner = fork();
	if (workload->partner)
		return workload->partner > 0 || workload_fail(workload, "fork");
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != subject)
		_exit(1);
	for (;;)
		step(workload);
}
