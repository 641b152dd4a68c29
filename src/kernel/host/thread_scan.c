#include "kernel/host/thread_scan.h"

#include <string.h>
#include <sys/param.h>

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

static int compare_marks(const void *a, const void *b)
{
	return ((const struct thread_mark *)a)->tid - ((const struct thread_mark *)b)->tid;
}

void thread_scan_sort_marks(thread_mark_list *marks)
{
	VEC_SORT(*marks, compare_marks);
}

static uint64_t mark_of(const thread_mark_list *marks, pid_t tid)
{
	const struct thread_mark key = { .tid = tid };
	const struct thread_mark *found = marks && marks->len ? bsearch(&key, marks->at, marks->len,
									sizeof(key), compare_marks)
							      : NULL;

	return found ? found->value : 0;
}

/* Most threads have slept since the last look. Without marks, one small file is enough to tell. */
static bool has_slept(const struct thread_scan *scan, const struct thread_scan_entry *before,
		      struct thread_scan_entry *entry)
{
	const bool was_asleep = before->sample.tid && before->sample.state != 'R';

	/* A first thread can outlast its mark, as a zombie. */
	if (was_asleep && scan->marks && entry->sample.tid != entry->sample.pid &&
	    entry->mark == before->mark)
		return true;
	return !procfs_turns(entry->sample.pid, entry->sample.tid, &entry->turns) && was_asleep &&
	       entry->turns.turns &&
	       memcmp(&entry->turns, &before->turns, sizeof(entry->turns)) == 0;
}

/* The file is closed to its owner once the thread is a zombie, which must not undo its figure. */
static void take_disk(struct task_sample *sample, const struct task_sample *before)
{
	uint64_t *bytes = &sample->figures[TASK_DISK_BYTES];

	sample->has_disk = !procfs_disk_bytes(sample->pid, sample->tid, bytes);
	if (!sample->has_disk && before->birth_ns == sample->birth_ns)
		*bytes = before->figures[TASK_DISK_BYTES];
}

static void look_at(struct thread_scan *now, const struct thread_scan *last, pid_t pid, pid_t tid,
		    uint64_t process_cpu_ns)
{
	const struct task_sample key = { .pid = pid, .tid = tid };
	const struct thread_scan_entry *found =
		last->threads.len ? bsearch(&key, last->threads.at, last->threads.len,
					    sizeof(*found), compare_entries)
				  : NULL;
	struct thread_scan_entry before = found ? *found : (struct thread_scan_entry){ 0 };
	struct thread_scan_entry entry =
		found ? before : (struct thread_scan_entry){ .sample = key };

	entry.mark = mark_of(now->marks, tid);
	entry.process_cpu_ns = process_cpu_ns;
	if (!has_slept(now, &before, &entry)) {
		if (!sample_thread(&entry.sample, &before.sample, pid, tid))
			return;
		if (now->with_disk)
			take_disk(&entry.sample, &before.sample);
	}
	if (now->born_by_ns && entry.sample.birth_ns > now->born_by_ns)
		return;
	if (entry.sample.birth_ns != before.sample.birth_ns) {
		before = (struct thread_scan_entry){ 0 };
		memset(entry.base, 0, sizeof(entry.base));
		memset(entry.base_totals, 0, sizeof(entry.base_totals));
	}
	memcpy(entry.sample.totals, before.sample.totals, sizeof(entry.sample.totals));
	for (size_t i = 0; i < TASK_FIGURES; i++)
		if (entry.sample.figures[i] > before.sample.figures[i])
			now->totals[i] += entry.sample.figures[i] - before.sample.figures[i];
	*VEC_PUSH(now->threads) = entry;
}

static void raise_total(struct task_sample *leader, enum process_total total, uint64_t value)
{
	leader->totals[total] = MAX(leader->totals[total], value);
}

/*
 * For the process whose threads start at `first`. Its `cpu_ns` was read before theirs, so whatever
 * it has beyond their sum is of threads that have exited.
 */
static void take_totals(struct thread_scan *scan, size_t first, uint64_t cpu_ns)
{
	struct task_sample *leader = NULL;
	struct proc_stat stat;
	uint64_t live_ns = 0;

	for (size_t i = first; i < scan->threads.len; i++) {
		struct task_sample *sample = &scan->threads.at[i].sample;

		live_ns += sample->figures[TASK_CPU_NS];
		leader = sample->tid == sample->pid ? sample : leader;
	}
	if (!leader)
		return;
	leader->has_totals = true;
	raise_total(leader, TOTAL_CPU_NS, cpu_ns ? cpu_ns : live_ns);
	raise_total(leader, TOTAL_EXITED_CPU_NS, cpu_ns - MIN(cpu_ns, live_ns));
	if (cpu_ns == leader->figures[TASK_CPU_NS] || procfs_stat(leader->pid, 0, &stat)) {
		stat.minor_faults = leader->figures[TASK_MINOR_FAULTS];
		stat.major_faults = leader->figures[TASK_MAJOR_FAULTS];
	}
	raise_total(leader, TOTAL_MINOR_FAULTS, stat.minor_faults);
	raise_total(leader, TOTAL_MAJOR_FAULTS, stat.major_faults);
}

/*
 * Takes over the threads of a process in which none has run, and so none has come or gone. `at` is
 * a position in the last look, and moves on to that process.
 */
static bool keep_sleeping(struct thread_scan *now, const struct thread_scan *last, size_t *at,
			  pid_t pid, uint64_t cpu_ns)
{
	const struct thread_scan_entry *threads = last->threads.at;
	size_t end;

	while (*at < last->threads.len && threads[*at].sample.pid < pid)
		++*at;
	for (end = *at; end < last->threads.len && threads[end].sample.pid == pid; end++)
		if (!cpu_ns || threads[end].process_cpu_ns != cpu_ns ||
		    threads[end].sample.state == 'R')
			return false;
	for (size_t i = *at; i < end; i++)
		*VEC_PUSH(now->threads) = threads[i];
	return end > *at;
}

void thread_scan_take(struct thread_scan *scan, const id_set *pids, const id_set *only)
{
	struct thread_scan last = *scan;
	id_set tids = { 0 };
	size_t at = 0;

	memset(&scan->threads, 0, sizeof(scan->threads));
	VEC_EACH(pid, *pids) {
		const uint64_t cpu_ns = procfs_process_cpu_ns(*pid);
		const size_t first = scan->threads.len;

		if (keep_sleeping(scan, &last, &at, *pid, cpu_ns))
			continue;
		tids.len = 0;
		procfs_threads(*pid, &tids);
		VEC_EACH(tid, tids)
			if (!only || ids_contain(only, *tid))
				look_at(scan, &last, *pid, *tid, cpu_ns);
		if (scan->with_totals)
			take_totals(scan, first, cpu_ns);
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
