#include "prove/workload.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

bool workload_refuse(struct workload *workload, const char *reason)
{
	snprintf(workload->obstacle, sizeof(workload->obstacle), "%s", reason);
	return false;
}

bool workload_fail(struct workload *workload, const char *what)
{
	snprintf(workload->obstacle, sizeof(workload->obstacle), "cannot %s: %s", what,
		 strerror(errno));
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

/* Staying on one CPU keeps chance migrations out of the counts. */
bool workload_choose_cpus(struct workload *workload, bool needs_two)
{
	int *cpus = workload->cpus;
	cpu_set_t allowed;

	cpus[0] = sched_getcpu();
	cpus[1] = -1;
	if (cpus[0] < 0 || sched_getaffinity(0, sizeof(allowed), &allowed))
		return workload_fail(workload, "learn which CPUs may be used");
	for (int cpu = 0; cpu < CPU_SETSIZE && cpus[1] < 0; cpu++)
		if (cpu != cpus[0] && CPU_ISSET((size_t)cpu, &allowed))
			cpus[1] = cpu;
	if (needs_two && cpus[1] < 0)
		return workload_refuse(workload, "it needs two CPUs, and only one may be used");
	return workload_bind(workload, 0, cpus[0]);
}

/* Forks a child, which repeats `step` and dies with its parent. */
bool workload_fork(struct workload *workload, void (*step)(struct workload *workload))
{
	const pid_t subject = getpid();

	workload->partner = fork();
	if (workload->partner)
		return workload->partner > 0 || workload_fail(workload, "fork");
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != subject)
		_exit(1);
	prctl(PR_SET_NAME, PARTNER_NAME);
	for (;;)
		step(workload);
}
