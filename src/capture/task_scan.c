#include "capture/task_scan.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>

#include "base/clock.h"
#include "kernel/host/thread_scan.h"

/* However short the refresh, /proc is scanned no more often than this. */
#define LEAST_PERIOD_NS (100 * NS_PER_MS)

struct scanner {
	const struct target *target;
	const struct stream *stream;

	pthread_t thread;
	sem_t poked;
	atomic_bool stopping;
	uint64_t poked_ns;
	id_set pids; /* remembered, since an orphan is no longer anybody's descendant */
	struct census census;
};

static void scan_all(struct scanner *scanner, bool first)
{
	const struct target *target = scanner->target;

	if (target->only_own || target->scope == SCOPE_CPUS)
		procfs_processes(&scanner->pids, target->only_own);
	else if (target->scope == SCOPE_HELD && target->inherit)
		procfs_descendants(&scanner->pids);
	census_take(&scanner->census, &scanner->pids,
		    target->scope == SCOPE_THREADS ? &target->ids : NULL);
	scanner->pids.len = 0;
	VEC_EACH(thread, scanner->census.threads) {
		ids_add(&scanner->pids, thread->sample.pid);
		if (first)
			memcpy(thread->base, thread->sample.figures, sizeof(thread->base));
	}
}

static void tell(const struct scanner *scanner)
{
	struct record head = { .type = RECORD_TASKS, .time_ns = stream_now(scanner->stream) };
	const struct target *target = scanner->target;
	VEC(struct task_sample) tasks = { 0 };

	VEC_EACH(thread, scanner->census.threads) {
		struct task_sample task = thread->sample;

		for (size_t i = 0; i < TASK_FIGURES; i++)
			task.figures[i] -= task.figures[i] < thread->base[i] ? 0 : thread->base[i];
		if (target->scope != SCOPE_CPUS || ids_contain(&target->ids, task.cpu))
			*VEC_PUSH(tasks) = task;
	}
	stream_put(scanner->stream, QUEUE_DROPPABLE, &head, sizeof(head), tasks.at,
		   tasks.len * sizeof(*tasks.at));
	VEC_FREE(tasks);
}

static void *run(void *context)
{
	struct scanner *scanner = context;

	pthread_setname_np(pthread_self(), "evtop-tasks");
	/* A launched command has no past to subtract. */
	for (bool first = scanner->target->scope != SCOPE_HELD; !scanner->stopping; first = false) {
		scan_all(scanner, first);
		tell(scanner);
		sem_wait(&scanner->poked);
		while (sem_trywait(&scanner->poked) == 0)
			;
	}
	return NULL;
}

struct scanner *scanner_start(const struct target *target, const struct stream *stream)
{
	struct scanner *scanner = alloc_array(1, sizeof(*scanner));

	scanner->target = target;
	scanner->stream = stream;
	if (target->scope != SCOPE_CPUS)
		census_processes_of(&target->ids, &scanner->pids);
	sem_init(&scanner->poked, 0, 0);
	if (pthread_create(&scanner->thread, NULL, run, scanner) == 0)
		return scanner;
	VEC_FREE(scanner->pids);
	free(scanner);
	return NULL;
}

void scanner_poke(struct scanner *scanner)
{
	const uint64_t now_ns = clock_now();

	if (!scanner || now_ns - scanner->poked_ns < LEAST_PERIOD_NS - LEAST_PERIOD_NS / 10)
		return;
	scanner->poked_ns = now_ns;
	sem_post(&scanner->poked);
}

void scanner_stop(struct scanner *scanner)
{
	if (!scanner)
		return;
	scanner->stopping = true;
	sem_post(&scanner->poked);
	pthread_join(scanner->thread, NULL);
	sem_destroy(&scanner->poked);
	VEC_FREE(scanner->pids);
	VEC_FREE(scanner->census.threads);
	free(scanner);
}
