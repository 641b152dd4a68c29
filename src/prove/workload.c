#include "prove/workload.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/text.h"

bool bench_refuse(struct bench *bench, const char *reason)
{
	TEXT_COPY(bench->obstacle, reason);
	return false;
}

bool bench_fail(struct bench *bench, const char *what)
{
	TEXT_FORMAT(bench->obstacle, "cannot %s: %s", what, strerror(errno));
	return false;
}

bool bench_bind(struct bench *bench, pid_t task, int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET((size_t)cpu, &set);
	return !sched_setaffinity(task, sizeof(set), &set) || bench_fail(bench, "choose a CPU");
}

bool bench_fork(struct bench *bench, void (*step)(struct bench *bench))
{
	const pid_t subject = getpid();

	bench->partner = fork();
	if (bench->partner)
		return bench->partner > 0 || bench_fail(bench, "fork");
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != subject)
		_exit(1);
	for (;;)
		step(bench);
}
