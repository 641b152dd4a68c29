#include "prove/measurement.h"

#include <errno.h>
#include <sched.h>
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
struct rig {
	const struct lab *lab;
	const struct experiment *experiment;
	struct bench bench;
	struct open_figure figures[2 * PROOF_CLAIMS];
	/* The subject's counters are one group, so that all start and stop at the same instant. */
	int switches[2 * PROOF_CLAIMS + 1];
	size_t figure_count, switch_count;
	int leader;
	bool sampled;
};

static bool choose_cpus(struct rig *rig)
{
	int *cpus = rig->bench.cpus;
	cpu_set_t allowed;

	cpus[0] = sched_getcpu();
	cpus[1] = -1;
	if (cpus[0] < 0 || sched_getaffinity(0, sizeof(allowed), &allowed))
		return bench_fail(&rig->bench, "learn which CPUs may be used");
	for (int cpu = 0; cpu < CPU_SETSIZE && cpus[1] < 0; cpu++)
		if (cpu != cpus[0] && CPU_ISSET((size_t)cpu, &allowed))
			cpus[1] = cpu;
	if (rig->experiment->needs & NEEDS_TWO_CPUS && cpus[1] < 0)
		return bench_refuse(&rig->bench, "it needs two CPUs, and only one may be used");
	return bench_bind(&rig->bench, 0, cpus[0]);
}

static bool open_figure_at(struct rig *rig, enum figure figure, struct perf_place place)
{
	const struct figure_spec *spec = figure_spec(figure);
	const bool grouped = spec->post == POST_SUBJECT;
	struct event event = { .attr = rig->lab->instruments[figure].attr };
	int fd;

	event.attr.disabled = !grouped;
	if (rig->sampled) {
		/* With the period in it, a hit that counts nanoseconds is still one sample. */
		event.attr.sample_type = PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN;
		event.attr.sample_period = event.attr.exclude_callchain_user = 1;
	}
	if (spec->filter)
		TEXT_COPY(event.filter, spec->filter);
	else if (spec->whose != WHOSE_ANY)
		TEXT_FORMAT(event.filter, "pid == %d",
			    spec->whose == WHOSE_SUBJECT ? getpid() : rig->bench.partner);
	fd = perf_open_event(&event, &event.attr, place, grouped ? rig->leader : -1);
	if (fd < 0) {
		errno = -fd;
		return bench_fail(&rig->bench, "open a counter");
	}
	rig->figures[rig->figure_count++] = (struct open_figure){ figure, fd };
	if (!grouped)
		rig->switches[rig->switch_count++] = fd;
	return true;
}

static bool open_figure(struct rig *rig, enum figure figure)
{
	const struct bench *bench = &rig->bench;

	switch (rig->lab->instruments[figure].lack[0] ? POST_NONE : figure_spec(figure)->post) {
	case POST_SUBJECT:
		return open_figure_at(rig, figure, (struct perf_place){ 0, -1 });
	case POST_SUBJECT_ON_CPU:
		return open_figure_at(rig, figure, (struct perf_place){ 0, bench->cpus[0] });
	case POST_PARTNER:
		return open_figure_at(rig, figure, (struct perf_place){ bench->partner, -1 });
	case POST_CPUS:
		return open_figure_at(rig, figure, (struct perf_place){ -1, bench->cpus[0] }) &&
		       open_figure_at(rig, figure, (struct perf_place){ -1, bench->cpus[1] });
	default:
		return true;
	}
}

static bool open_figures(struct rig *rig)
{
	struct perf_event_attr attr = perf_dummy();

	attr.disabled = 1;
	rig->leader = perf_open(&attr, (struct perf_place){ 0, -1 }, -1);
	if (rig->leader < 0)
		return bench_fail(&rig->bench, "open a counter");
	for (size_t i = 0; i < PROOF_CLAIMS; i++)
		if (!open_figure(rig, rig->experiment->predictions[i].figure))
			return false;
	rig->switches[rig->switch_count++] = rig->leader;
	return true;
}

MEASURED static bool measure(struct rig *rig, unsigned times, uint64_t *values)
{
	struct rusage before = { 0 }, after = { 0 };
	bool done = true;

	for (size_t i = 0; i < rig->figure_count; i++)
		ioctl(rig->figures[i].fd, PERF_EVENT_IOC_RESET, 0);
	getrusage(RUSAGE_THREAD, &before);
	for (size_t i = 0; i < rig->switch_count; i++)
		ioctl(rig->switches[i], PERF_EVENT_IOC_ENABLE, 0);
	for (unsigned i = 0; i < times && done; i++)
		done = rig->experiment->act(&rig->bench);
	for (size_t i = rig->switch_count; i-- > 0;)
		ioctl(rig->switches[i], PERF_EVENT_IOC_DISABLE, 0);
	getrusage(RUSAGE_THREAD, &after);

	memset(values, 0, FIGURES * sizeof(*values));
	for (size_t i = 0; i < rig->figure_count; i++) {
		uint64_t count;

		if (read(rig->figures[i].fd, &count, sizeof(count)) != sizeof(count))
			return bench_fail(&rig->bench, "read a counter");
		values[rig->figures[i].figure] += count;
	}
	values[FIGURE_USAGE_FAULTS] =
		(uint64_t)(after.ru_minflt + after.ru_majflt - before.ru_minflt - before.ru_majflt);
	values[FIGURE_VOLUNTARY] = (uint64_t)(after.ru_nvcsw - before.ru_nvcsw);
	values[FIGURE_INVOLUNTARY] = (uint64_t)(after.ru_nivcsw - before.ru_nivcsw);
	values[FIGURE_USAGE_SWITCHES] = values[FIGURE_VOLUNTARY] + values[FIGURE_INVOLUNTARY];
	values[FIGURE_BLOCKS] = rig->bench.blocks;
	return done;
}

/* The ring is never drained, so the first sample stays at its start. */
static bool sample(struct rig *rig, struct trial *trial)
{
	const struct {
		struct perf_event_header header;
		uint64_t period, length, chain[];
	} * first;
	const char *ring = mmap(NULL, 2 * rig->bench.page_size, PROT_READ | PROT_WRITE, MAP_SHARED,
				rig->figures[0].fd, 0);

	if (ring == MAP_FAILED)
		return bench_fail(&rig->bench, "map a ring buffer");
	if (!measure(rig, rig->experiment->times, trial->values))
		return false;
	first = (const void *)(ring + rig->bench.page_size);
	if (first->header.type != PERF_RECORD_SAMPLE)
		return bench_refuse(&rig->bench, "the tracepoint gave no sample");
	for (size_t i = 0; i < first->length && trial->depth < STACK_FRAMES; i++)
		if (first->chain[i] < (uint64_t)PERF_CONTEXT_MAX)
			trial->frames[trial->depth++] = first->chain[i];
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

static bool rehearse(struct rig *rig, struct trial *trial)
{
	unshare_rseq();
	return measure(rig, 1, trial->values);
}

/* The rehearsal takes the faults on the experiment's own code and stack out of the count. */
static void conduct(struct rig *rig, struct trial *trial)
{
	const struct experiment *experiment = rig->experiment;
	const bool done = choose_cpus(rig) &&
			  (!experiment->set_up || experiment->set_up(&rig->bench)) &&
			  open_figures(rig) && rehearse(rig, trial) &&
			  (rig->sampled ? sample(rig, trial)
					: measure(rig, experiment->times, trial->values));

	TEXT_COPY(trial->reason, rig->bench.obstacle);
	trial->outcome = done ? OUTCOME_HELD : OUTCOME_SKIPPED;
	if (rig->bench.partner > 0 && !kill(rig->bench.partner, SIGKILL))
		waitpid(rig->bench.partner, NULL, 0);
}

static void become_subject(pid_t parent, uint64_t limit_ns)
{
	const struct timespec limit = clock_to_timespec(limit_ns + NS_PER_US);
	sigset_t none;

	prctl(PR_SET_NAME, "evtop-prove");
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

static void await(pid_t child, struct trial *trial)
{
	int status = 0;

	while (waitpid(child, &status, 0) < 0 && errno == EINTR)
		;
	if (trial->outcome != OUTCOME_UNASKED)
		return;
	if (WIFSIGNALED(status) && WTERMSIG(status) != SIGALRM) {
		trial->outcome = OUTCOME_FAILED;
		TEXT_FORMAT(trial->reason, "its process died: %s", strsignal(WTERMSIG(status)));
	} else {
		trial->outcome = OUTCOME_SKIPPED;
		TEXT_COPY(trial->reason, TRIAL_TOO_SLOW);
	}
}

struct trial trial_run(struct lab *lab, const struct experiment *experiment, bool sampled,
		       uint64_t limit_ns)
{
	struct rig rig = { .lab = lab, .experiment = experiment, .sampled = sampled };
	struct trial result = { .outcome = OUTCOME_SKIPPED };
	struct trial *shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
				    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	const pid_t parent = getpid();
	pid_t child;

	rig.bench.page_size = (size_t)getpagesize();
	rig.bench.times = experiment->times + 1;
	for (size_t i = 0; i < PROOF_CLAIMS; i++)
		lab_instrument(lab, experiment->predictions[i].figure);
	child = shared == MAP_FAILED ? -1 : fork();
	if (child == 0) {
		become_subject(parent, limit_ns);
		conduct(&rig, shared);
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
