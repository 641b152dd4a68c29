#include "kernel/host/thread_scan.h"

#include <string.h>

static int compare_entries(const void *a, const void *b)
{
	const struct task_sample *left = a, *right = b;

	return left->pid != right->pid ? left->pid - right->pid : left->tid - right->tid;
}

static void look_at(struct thread_scan *now, const struct thread_scan *last, pid_t pid, pid_t tid)
{
	const struct task_sample key = { .pid = pid, .tid = tid };
	const struct thread_scan_entry *found =
		last->threads.len ? bsearch(&key, last->threads.at, last->threads.len,
					    sizeof(*found), compare_entries)
				  : NULL;
	const struct thread_scan_entry before = found ? *found : (struct thread_scan_entry){ 0 };
	struct thread_scan_entry entry = before;
	struct proc_turns turns = { 0 };

	/* Most threads have slept since the last look, and one small file is enough to tell. */
	if (procfs_turns(pid, tid, &turns) || !turns.turns || before.sample.state == 'R' ||
	    memcmp(&turns, &before.turns, sizeof(turns)) != 0) {
		if (procfs_sample(pid, tid, &entry.sample))
			return;
		entry.turns = turns;
	}
	for (size_t i = 0; i < TASK_FIGURES; i++)
		if (entry.sample.figures[i] > before.sample.figures[i])
			now->totals[i] += entry.sample.figures[i] - before.sample.figures[i];
	*VEC_PUSH(now->threads) = entry;
}

void thread_scan_take(struct thread_scan *scan, const id_set *pids, const id_set *only)
{
	struct thread_scan last = *scan;
	id_set tids = { 0 };

	memset(&scan->threads, 0, sizeof(scan->threads));
	VEC_EACH(pid, *pids) {
		tids.len = 0;
		procfs_threads(*pid, &tids);
		VEC_EACH(tid, tids)
			if (!only || ids_contain(only, *tid))
				look_at(scan, &last, *pid, *tid);
	}
	VEC_FREE(tids);
	VEC_FREE(last.threads);
}

void thread_scan_processes_of(const id_set *tids, id_set *pids)
{
	VEC_EACH(tid, *tids) {
		const pid_t pid = procfs_process_of(*tid);

		if (pid > 0)
			ids_add(pids, pid);
	}
}
