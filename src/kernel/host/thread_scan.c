#include "kernel/host/thread_scan.h"

#include <string.h>

static int compare_entries(const void *a, const void *b)
{
	const struct task_sample *left = a, *right = b;

	return left->pid != right->pid ? left->pid - right->pid : left->tid - right->tid;
}

/* Returns false if the thread is gone. `before` may be of an earlier thread with its ids. */
static bool sample_thread(struct task_sample *sample, const struct task_sample *before, pid_t pid,
			  pid_t tid)
{
	struct proc_stat leader;

	if (procfs_sample(pid, tid, sample))
		return false;
	if (tid == pid)
		sample->process_birth_ns = sample->birth_ns;
	else if (before->tid && before->birth_ns == sample->birth_ns)
		sample->process_birth_ns = before->process_birth_ns;
	else if (!procfs_stat(pid, pid, &leader))
		sample->process_birth_ns = leader.birth_ns;
	else
		return false;
	return true;
}

static void look_at(struct thread_scan *now, const struct thread_scan *last, pid_t pid, pid_t tid)
{
	const struct task_sample key = { .pid = pid, .tid = tid };
	const struct thread_scan_entry *found =
		last->threads.len ? bsearch(&key, last->threads.at, last->threads.len,
					    sizeof(*found), compare_entries)
				  : NULL;
	struct thread_scan_entry before = found ? *found : (struct thread_scan_entry){ 0 };
	struct thread_scan_entry entry = before;
	struct proc_turns turns = { 0 };

	/* Most threads have slept since the last look, and one small file is enough to tell. */
	if (procfs_turns(pid, tid, &turns) || !turns.turns || before.sample.state == 'R' ||
	    memcmp(&turns, &before.turns, sizeof(turns)) != 0) {
		if (!sample_thread(&entry.sample, &before.sample, pid, tid))
			return;
		entry.turns = turns;
	}
	if (now->born_by_ns && entry.sample.birth_ns > now->born_by_ns)
		return;
	if (entry.sample.birth_ns != before.sample.birth_ns) {
		before = (struct thread_scan_entry){ 0 };
		memset(entry.base, 0, sizeof(entry.base));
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
