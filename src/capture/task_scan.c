#include "capture/task_scan.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/worker.h"
#include "kernel/host/thread_scan.h"

/* However short the refresh, /proc is scanned no more often than this. */
#define LEAST_PERIOD_NS (100 * NS_PER_MS)

struct task_scan {
	struct source source;
	const struct target *target;
	const struct stream *stream;
	const struct engine *engine;
	struct process_source *processes;
	uint64_t slowest_ns;
	struct worker worker;
	uint64_t asked_ns, due_ns; /* the collector's */

	id_set pids;        /* remembered, since an orphan is no longer anybody's descendant */
	uint64_t listed_ns; /* on clock_since_boot(): when those were last seen */
	struct thread_scan scan;
	thread_mark_list marks;
};

static void take_marks(struct task_scan *scan)
{
	scan->marks.len = 0;
	scan->scan.marks = scan->engine && engine_mark_threads(scan->engine, &scan->marks)
				   ? &scan->marks
				   : NULL;
	thread_scan_sort_marks(&scan->marks);
}

static void scan_all(struct task_scan *scan, bool first)
{
	const struct target *target = scan->target;

	if (target->only_own || target->ids_kind == IDS_CPUS) {
		scan->pids.len = 0;
		procfs_processes(&scan->pids, target->only_own);
		/* The counts of a user's own processes leave evtop out, and so must their rows. */
		if (target->only_own)
			ids_remove(&scan->pids, getpid());
	} else {
		procfs_keep_born_by(&scan->pids, scan->listed_ns);
		if (target->inherit &&
		    (target->ids_kind == IDS_HELD || target->ids_kind == IDS_TREE))
			procfs_descendants(&scan->pids);
		scan->listed_ns = clock_since_boot();
	}
	take_marks(scan);
	thread_scan_take(&scan->scan, &scan->pids,
			 target->ids_kind == IDS_THREADS ? &target->ids : NULL);
	scan->pids.len = 0;
	VEC_EACH(thread, scan->scan.threads) {
		ids_add(&scan->pids, thread->sample.pid);
		if (!first)
			continue;
		memcpy(thread->base, thread->sample.figures, sizeof(thread->base));
		memcpy(thread->base_totals, thread->sample.totals, sizeof(thread->base_totals));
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
		for (size_t i = 0; i < PROCESS_TOTALS; i++)
			task.totals[i] -= MIN(task.totals[i], thread->base_totals[i]);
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
		process_source_look_at(scan->processes, &scan->pids);
		tell(scan);
		first = false;
	} while (worker_wait(&scan->worker, WORKER_FOREVER));
}

static void start(struct source *source)
{
	struct task_scan *scan = (struct task_scan *)source;
	struct error ignored;

	if (scan->target->ids_kind != IDS_CPUS)
		thread_scan_processes_of(&scan->target->ids, &scan->pids);
	scan->listed_ns = scan->target->named_ns;
	if (scan->target->ids_kind == IDS_THREADS)
		scan->scan.born_by_ns = scan->target->named_ns;
	worker_start(&scan->worker, "evtop-tasks", run, scan, &ignored);
}

static void on_reading(struct source *source, uint16_t flags, uint64_t time_ns)
{
	struct task_scan *scan = (struct task_scan *)source;

	if (flags != READING_REFRESH || time_ns < scan->due_ns)
		return;
	if (scan->slowest_ns)
		scan->due_ns =
			MIN(2 * time_ns, (time_ns / scan->slowest_ns + 1) * scan->slowest_ns);
	if (scan->asked_ns && time_ns - scan->asked_ns < LEAST_PERIOD_NS - LEAST_PERIOD_NS / 10)
		return;
	scan->asked_ns = time_ns;
	worker_wake(&scan->worker);
}

static void release(struct source *source)
{
	struct task_scan *scan = (struct task_scan *)source;

	if (!worker_finish(&scan->worker, WORKER_DEADLINE_NS))
		return;
	VEC_FREE(scan->pids);
	VEC_FREE(scan->marks);
	VEC_FREE(scan->scan.threads);
	free(scan);
}

static const struct source_ops operations = {
	.start = start,
	.reading = on_reading,
	.free = release,
};

struct source *task_scan_new(const struct target *target, const struct stream *stream,
			     const struct engine *engine, struct process_source *processes,
			     uint64_t slowest_ns)
{
	struct task_scan *scan = alloc_array(1, sizeof(*scan));

	scan->source.ops = &operations;
	scan->target = target;
	scan->stream = stream;
	scan->engine = engine;
	scan->processes = processes;
	scan->slowest_ns = slowest_ns;
	scan->scan.with_disk = true;
	scan->scan.with_totals = target->ids_kind != IDS_THREADS && target->ids_kind != IDS_CPUS;
	return &scan->source;
}
