#include "prove/measurement.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#if __has_include(<sys/rseq.h>)
#include <sys/rseq.h>
#endif

#include "base/clock.h"
#include "base/text.h"
#include "kernel/perf/perf.h"

struct open_figure {
	enum figure figure;
	int fd;
};

/* The child's state. */
struct run {
	const struct figure_counters *counters;
	const struct experiment *experiment;
	struct workload workload;
	struct open_figure figures[2 * PROOF_CLAIMS];
	/* The subject's counters are one group, so that all start and stop at the same instant. */
	int switches[2 * PROOF_CLAIMS + 1];
	size_t figure_count, switch_count;
	int leader;
	bool sampled;
};

static bool open_figure_at(struct run *run, enum figure figure, struct perf_place place)
{
	const struct figure_spec *spec = figure_spec(figure);
	const bool grouped = spec->placement == PLACEMENT_SUBJECT;
	struct event event = { .attr = run->counters->by_figure[figure].attr };
	int fd;

	event.attr.disabled = !grouped;
	if (run->sampled) {
		/* With the period in it, a hit that counts nanoseconds is still one sample. */
		event.attr.sample_type = PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN;
		event.attr.sample_period = event.attr.exclude_callchain_user = 1;
	}
	if (spec->filter)
		TEXT_COPY(event.filter, spec->filter);
	else if (spec->pid_filter != PID_ANY)
		TEXT_FORMAT(event.filter, "pid == %d",
			    spec->pid_filter == PID_SUBJECT ? getpid() : run->workload.partner);
	fd = perf_open_event(&event, &event.attr, place, grouped ? run->leader : -1);
	if (fd < 0) {
		errno = -fd;
		return workload_fail(&run->workload, "open a counter");
	}
	run->figures[run->figure_count++] = (struct open_figure){ figure, fd };
	if (!grouped)
		run->switches[run->switch_count++] = fd;
	return true;
}

static bool open_figure(struct run *run, enum figure figure)
{
	const struct workload *workload = &run->workload;

	switch (run->counters->by_figure[figure].obstacle[0] ? PLACEMENT_NONE
							     : figure_spec(figure)->placement) {
	case PLACEMENT_SUBJECT:
		return open_figure_at(run, figure, (struct perf_place){ 0, -1 });
	case PLACEMENT_SUBJECT_ON_CPU:
		return open_figure_at(run, figure, (struct perf_place){ 0, workload->cpus[0] });
	case PLACEMENT_PARTNER:
		return open_figure_at(run, figure, (struct perf_place){ workload->partner, -1 });
	case PLACEMENT_CPUS:
		return open_figure_at(run, figure, (struct perf_place){ -1, workload->cpus[0] }) &&
		       open_figure_at(run, figure, (struct perf_place){ -1, workload->cpus[1] });
	default:
		return true;
	}
}

static bool open_figures(struct run *run)
{
	struct perf_event_attr attr = perf_dummy();

	attr.disabled = 1;
	run->leader = perf_open(&attr, (struct perf_place){ 0, -1 }, -1);
	if (run->leader < 0)
		return workload_fail(&run->workload, "open a counter");
	for (size_t i = 0; i < PROOF_CLAIMS; i++)
		if (!open_figure(run, run->experiment->predictions[i].figure))
			return false;
	run->switches[run->switch_count++] = run->leader;
	return true;
}

MEASURED static bool measure(struct run *run, unsigned times, uint64_t *values)
{
	struct rusage before = { 0 }, after = { 0 };
	bool done = true;

	for (size_t i = 0; i < run->figure_count; i++)
		ioctl(run->figures[i].fd, PERF_EVENT_IOC_RESET, 0);
	getrusage(RUSAGE_THREAD, &before);
	for (size_t i = 0; i < run->switch_count; i++)
		ioctl(run->switches[i], PERF_EVENT_IOC_ENABLE, 0);
	for (unsigned i = 0; i < times && done; i++)
		done = run->experiment->step(&run->workload);
	for (size_t i = run->switch_count; i-- > 0;)
		ioctl(run->switches[i], PERF_EVENT_IOC_DISABLE, 0);
	getrusage(RUSAGE_THREAD, &after);

	memset(values, 0, FIGURES * sizeof(*values));
	for (size_t i = 0; i < run->figure_count; i++) {
		uint64_t count;

		if (read(run->figures[i].fd, &count, sizeof(count)) != sizeof(count))
			return workload_fail(&run->workload, "read a counter");
		values[run->figures[i].figure] += count;
	}
	values[FIGURE_USAGE_FAULTS] =
		(uint64_t)(after.ru_minflt + after.ru_majflt - before.ru_minflt - before.ru_majflt);
	values[FIGURE_VOLUNTARY] = (uint64_t)(after.ru_nvcsw - before.ru_nvcsw);
	values[FIGURE_INVOLUNTARY] = (uint64_t)(after.ru_nivcsw - before.ru_nivcsw);
	values[FIGURE_USAGE_SWITCHES] = values[FIGURE_VOLUNTARY] + values[FIGURE_INVOLUNTARY];
	values[FIGURE_BLOCKS] = (uint64_t)run->workload.blocks;
	return done;
}

/* The ring is never drained, so the first sample stays at its start. */
static bool sample(struct run *run, struct measurement *measurement)
{
	const struct {
		struct perf_event_header header;
		uint64_t period, length, chain[];
	} * first;
	const char *ring = mmap(NULL, 2 * run->workload.page_size, PROT_READ | PROT_WRITE,
				MAP_SHARED, run->figures[0].fd, 0);

	if (ring == MAP_FAILED)
		return workload_fail(&run->workload, "map a ring buffer");
	if (!measure(run, run->experiment->times, measurement->values))
		return false;
	first = (const void *)(ring + run->workload.page_size);
	if (first->header.type != PERF_RECORD_SAMPLE)
		return workload_refuse(&run->workload, "the tracepoint gave no sample");
	for (size_t i = 0; i < first->length && measurement->depth < STACK_FRAMES; i++)
		if (first->chain[i] < (uint64_t)PERF_CONTEXT_MAX)
			measurement->frames[measurement->depth++] = first->chain[i];
	return true;
}

/*
 * The kernel writes to a thread's rseq area after a preemption. A fork leaves that page read-only,
 * so on a busy machine its copy would be one more fault in the count.
 */
MEASURED static void unshare_rseq(void)
{
#ifdef RSEQ_SIG
	struct rseq *area = (void *)((char *)__builtin_thread_pointer() + __rseq_offset);

	if (__rseq_size)
		*(volatile __u64 *)&area->rseq_cs = 0;
#endif
}

static bool warm_up(struct run *run, struct measurement *measurement)
{
	unshare_rseq();
	return measure(run, 1, measurement->values);
}

/* The warm-up takes the faults on the experiment's own code and stack out of the count. */
static void run_experiment(struct run *run, struct measurement *measurement)
{
	const struct experiment *experiment = run->experiment;
	const bool done =
		workload_choose_cpus(&run->workload, experiment->needs & NEEDS_TWO_CPUS) &&
		(!experiment->set_up || experiment->set_up(&run->workload)) && open_figures(run) &&
		warm_up(run, measurement) &&
		(run->sampled ? sample(run, measurement)
			      : measure(run, experiment->times, measurement->values));

	TEXT_COPY(measurement->reason, run->workload.obstacle);
	measurement->outcome = done ? OUTCOME_HELD : OUTCOME_SKIPPED;
	if (run->workload.partner > 0 && !kill(run->workload.partner, SIGKILL))
		waitpid(run->workload.partner, NULL, 0);
}

static void become_subject(pid_t parent, uint64_t limit_ns)
{
	const struct timespec limit = clock_to_timespec(limit_ns + NS_PER_US);
	sigset_t none;

	prctl(PR_SET_NAME, SUBJECT_NAME);
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
		_exit(1);
	/* Ctrl-Z is not meant for it, and nor are the handlers of a live view. */
	setpgid(0, 0);
	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	signal(SIGXFSZ, SIG_IGN);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setitimer(ITIMER_REAL,
		  &(struct itimerval){ .it_value = { limit.tv_sec, limit.tv_nsec / 1000 } }, NULL);
}

static void await(pid_t child, struct measurement *measurement)
{
	int status = 0;

	while (waitpid(child, &status, 0) < 0 && errno == EINTR)
		;
	if (measurement->outcome != OUTCOME_UNASKED)
		return;
	if (WIFSIGNALED(status) && WTERMSIG(status) != SIGALRM) {
		measurement->outcome = OUTCOME_FAILED;
		TEXT_FORMAT(measurement->reason, "its process died: %s",
			    strsignal(WTERMSIG(status)));
	} else {
		measurement->outcome = OUTCOME_SKIPPED;
		TEXT_COPY(measurement->reason, MEASUREMENT_TOO_SLOW);
	}
}

struct measurement measurement_run(struct figure_counters *counters,
				   const struct experiment *experiment, bool sampled,
				   uint64_t limit_ns)
{
	struct run run = { .counters = counters, .experiment = experiment, .sampled = sampled };
	struct measurement result = { .outcome = OUTCOME_SKIPPED };
	struct measurement *shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
					  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	const pid_t parent = getpid();
	pid_t child;

	run.workload.page_size = (size_t)getpagesize();
	run.workload.times = experiment->times + 1;
	for (size_t i = 0; i < PROOF_CLAIMS; i++)
		figure_counters_get(counters, experiment->predictions[i].figure);
	child = shared == MAP_FAILED ? -1 : fork();
	if (child == 0) {
		become_subject(parent, limit_ns);
		run_experiment(&run, shared);
		_exit(0);
	}
	if (child < 0) {
		TEXT_FORMAT(result.reason, "cannot start a process: %s", strerror(errno));
	} else {
		await(child, shared);
		result = *shared;
	}
	if (shared != MAP_FAILED)
		munmap(shared, sizeof(*shared));
	return result;
}
