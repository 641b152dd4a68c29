#include "kernel/perf/trial.h"

#include <pthread.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "kernel/perf/perf.h"

struct attempt {
	const struct trial *trial;
	struct trial_answer answer;
	int *fds; /* by event */
};

static bool leads(const struct trial *trial, size_t index)
{
	return !index || trial->events[index].group != trial->events[index - 1].group;
}

/* Pinned to a whole CPU, a trial would throw other programs' counters off it for good. */
static bool runs_on_thread(const struct trial *trial)
{
	for (size_t i = 0; i < trial->count; i++)
		if (trial->events[i].cpu_only || trial->events[i].info.cgroup[0])
			return false;
	return trial->run && trial->cpu >= 0;
}

/*
 * The drivers check that a group fits only for members that are enabled, or on arm64 about to be;
 * otherwise they accept the group and never run it.
 */
static int open_member(const struct trial *trial, const struct event *event, int leader)
{
	const struct perf_place place = { trial->cpu < 0 || runs_on_thread(trial) ? 0 : -1,
					  trial->cpu };
	struct perf_event_attr attr = event->attr;

	attr.disabled = leader < 0;
	attr.enable_on_exec = leader < 0 && trial->count > 1;
	attr.pinned = leader < 0 && (attr.pinned || trial->run);
	attr.exclusive = leader < 0 && attr.exclusive;
	return perf_open_event(event, &attr, place, leader);
}

static void *open_all(void *context)
{
	struct attempt *attempt = context;
	const struct trial *trial = attempt->trial;
	struct trial_answer *answer = &attempt->answer;
	int leader = -1;
	uint64_t value;

	for (size_t i = 0; i < trial->count; i++) {
		const int fd = open_member(trial, &trial->events[i], leads(trial, i) ? -1 : leader);

		if (fd < 0) {
			answer->code = fd;
			return NULL;
		}
		attempt->fds[answer->opened++] = fd;
		leader = leads(trial, i) ? fd : leader;
	}
	for (size_t i = 0; trial->run && i < trial->count; i++)
		if (leads(trial, i))
			ioctl(attempt->fds[i], PERF_EVENT_IOC_ENABLE, 0);
	/* A pinned group that finds no room reads as end of file. */
	answer->crowded_out = trial->run && read(leader, &value, sizeof(value)) == 0;
	return NULL;
}

/* A task's counters for one type of core start only there. A thread goes, so that evtop stays. */
static bool open_all_on(const struct cpu_mask *cpus, struct attempt *attempt)
{
	cpu_set_t allowed[CPU_MASK_CPUS / CPU_SETSIZE] = { 0 };
	pthread_attr_t attributes;
	pthread_t thread;
	bool started;

	CPU_MASK_EACH(cpu, cpus)
		CPU_SET_S((size_t)cpu, sizeof(allowed), allowed);
	if (pthread_attr_init(&attributes))
		return false;
	started = !pthread_attr_setaffinity_np(&attributes, sizeof(allowed), allowed) &&
		  !pthread_create(&thread, &attributes, open_all, attempt);
	pthread_attr_destroy(&attributes);
	if (started)
		pthread_join(thread, NULL);
	return started;
}

struct trial_answer trial_ask_kernel(void *context, const struct trial *trial)
{
	struct negotiation *negotiation = context;
	const struct cpu_mask *cpus = &trial->events[trial->count - 1].cpus;
	struct attempt attempt = { .trial = trial, .fds = alloc_array(trial->count, sizeof(int)) };
	struct cpu_mask only = { 0 };

	if (runs_on_thread(trial))
		cpu_mask_add(&only, trial->cpu);
	if (trial->cpu >= 0)
		cpus = &only;
	if (!trial->run || !cpus->count || !open_all_on(cpus, &attempt))
		open_all(&attempt);
	if (trial->count == 1 && attempt.answer.opened && !trial->run) {
		*VEC_PUSH(negotiation->fds) = attempt.fds[0];
		negotiation->tracepoints |= trial->events->attr.type == PERF_TYPE_TRACEPOINT;
	} else {
		for (size_t i = attempt.answer.opened; i-- > 0;)
			close(attempt.fds[i]);
	}
	free(attempt.fds);
	return attempt.answer;
}
