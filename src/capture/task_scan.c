#include "capture/task_scan.h"

#include <string.h>

#include "base/clock.h"
#include "base/worker.h"
#include "kernel/host/thread_scan.h"

/* However short the refresh, /proc is scanned no more often than this. */
#define LEAST_PERIOD_NS (100 * NS_PER_MS)

struct task_scan {
	const struct target *target;
	const struct stream *stream;

	struct worker worker;
	uint64_t poked_ns;
	id_set pids; /* remembered, since an orphan is no longer anybody's descendant */
	struct thread_scan scan;
};

static void scan_all(struct task_scan *scan, bool first)
{
	const struct target *target = scan->target;

	if (target->only_own || target->ids_kind == IDS_CPUS)
		procfs_processes(&scan->pids, target->only_own);
	else if (target->ids_kind == IDS_HELD && target->inherit)
		procfs_descendants(&scan->pids);
	thread_scan_take(&scan->scan, &scan->pids,
			 target->ids_kind == IDS_THREADS ? &target->ids : NULL);
	scan->pids.len = 0;
	VEC_EACH(thread, scan->scan.threads) {
		ids_add(&scan->pids, thread->sample.pid);
		if (first)
			memcpy(thread->base, thread->sample.figures, sizeof(thread->base));
	}
}

static void tell(const struct task_scan *scan)
{
	struct record head = { .type = RECORD_TASKS, .time_ns = stream_now(scan->stream) };
	const struct target *target = scan->target;
	VEC(struct task_sample) tasks = { 0 };

	VEC_EACH(thread, scan->scan.threads) {
		struct task_sample task = thread->sample;

		for (size_t i = 0; i < TASK_FIGURES; i++)
			task.figures[i] -= task.figures[i] < thread->base[i] ? 0 : thread->base[i];
		if (target->ids_kind != IDS_CPUS || ids_contain(&target->ids, task.cpu))
			*VEC_PUSH(tasks) = task;
	}
	stream_put(scan->stream, QUEUE_DROPPABLE, &head, sizeof(head), tasks.at,
		   tasks.len * sizeof(*tasks.at));
	VEC_FREE(tasks);
}

static void run(void *context)
{
	struct task_scan *scan = context;
	/* A launched command has no past to subtract. */
	bool first = scan->target->ids_kind != IDS_HELD;

	do {
		scan_all(scan, first);
		tell(scan);
		first = false;
	} while (worker_wait(&scan->worker, WORKER_FOREVER));
}

struct task_scan *task_scan_start(const struct target *target, const struct stream *stream)
{
	struct task_scan *scan = alloc_array(1, sizeof(*scan));
	struct error ignored;

	scan->target = target;
	scan->stream = stream;
	if (target->ids_kind != IDS_CPUS)
		thread_scan_processes_of(&target->ids, &scan->pids);
	if (!worker_start(&scan->worker, "evtop-tasks", run, scan, &ignored))
		return scan;
	task_scan_stop(scan);
	return NULL;
}

void task_scan_poke(struct task_scan *scan)
{
	const uint64_t now_ns = clock_now();

	if (!scan || now_ns - scan->poked_ns < LEAST_PERIOD_NS - LEAST_PERIOD_NS / 10)
		return;
	scan->poked_ns = now_ns;
	worker_wake(&scan->worker);
}

void task_scan_stop(struct task_scan *scan)
{
	if (!scan || !worker_finish(&scan->worker, WORKER_DEADLINE_NS))
		return;
	VEC_FREE(scan->pids);
	VEC_FREE(scan->scan.threads);
	free(scan);
}
