/*
 * CPU time and faults are read per process, which includes its dead threads, and a process that
 * has been waited for lives on in its parent's figures for children. Switches exist only per
 * thread, until rusage gives their total at the end.
 */
#include "capture/count/proc_usage.h"

#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"

struct proc_usage_process {
	pid_t pid, parent;
	uint64_t birth_ns;
	bool gone;
	struct figures own;
	struct figures children; /* what it has waited for, or at least what was seen of them */
};

static void add_figures(struct figures *sum, const struct figures *more)
{
	for (size_t i = 0; i < FIGURES; i++)
		sum->of[i] += more->of[i];
}

static void raise_figures(struct figures *figures, const struct figures *floor)
{
	for (size_t i = 0; i < FIGURES; i++)
		figures->of[i] = MAX(figures->of[i], floor->of[i]);
}

void proc_usage_open(struct proc_usage *usage, const struct target *target, unsigned needs)
{
	*usage = (struct proc_usage){ .target = target,
				      .needs = needs,
				      .part_of_run = target->ids_kind != IDS_HELD };
	thread_scan_processes_of(&target->ids, &usage->pids);
	if (target->named_ns)
		procfs_keep_born_by(&usage->pids, target->named_ns);
	usage->listed_ns = clock_since_boot();
	if (target->ids_kind != IDS_THREADS && target->inherit && target->detail != DETAIL_THREAD)
		return;
	VEC_EACH(id, target->ids) {
		if (target->ids_kind == IDS_THREADS)
			ids_add(&usage->threads, *id);
		else
			procfs_threads(*id, &usage->threads);
	}
	usage->scan.born_by_ns = clock_since_boot();
}

void proc_usage_close(struct proc_usage *usage)
{
	VEC_FREE(usage->pids);
	VEC_FREE(usage->threads);
	VEC_FREE(usage->scan.threads);
	VEC_FREE(usage->processes);
}

/* While its parent reaps it, a process is still in /proc, and already in the parent's figures. */
static bool read_unreaped(pid_t pid, struct proc_stat *stat)
{
	return !procfs_stat(pid, 0, stat) && stat->state != 'X';
}

/* Ids wrap, so a child may have been read before its parent, and have been reaped in between. */
static bool is_reaped_by_now(const struct proc_usage_process *process)
{
	struct proc_stat stat;

	return process->pid < process->parent ? !read_unreaped(process->pid, &stat)
					      : getpgid(process->pid) < 0;
}

static bool read_process(pid_t pid, struct proc_usage_process *process)
{
	struct proc_stat stat;
	struct timespec time;
	clockid_t clock;

	if (!read_unreaped(pid, &stat))
		return false;
	*process = (struct proc_usage_process){ .pid = pid,
						.parent = stat.parent,
						.birth_ns = stat.birth_ns };
	process->own.of[TASK_CPU_NS] =
		clock_getcpuclockid(pid, &clock) || clock_gettime(clock, &time)
			? stat.user_ns + stat.system_ns
			: clock_from_timespec(time);
	process->own.of[TASK_MINOR_FAULTS] = stat.minor_faults;
	process->own.of[TASK_MAJOR_FAULTS] = stat.major_faults;
	process->children.of[TASK_CPU_NS] = stat.child_user_ns + stat.child_system_ns;
	process->children.of[TASK_MINOR_FAULTS] = stat.child_minor_faults;
	process->children.of[TASK_MAJOR_FAULTS] = stat.child_major_faults;
	return true;
}

static int compare_pids(const void *a, const void *b)
{
	return *(const pid_t *)a - *(const pid_t *)b;
}

static struct proc_usage_process *find(const struct proc_usage *usage, pid_t pid)
{
	return usage->processes.len ? bsearch(&pid, usage->processes.at, usage->processes.len,
					      sizeof(struct proc_usage_process), compare_pids)
				    : NULL;
}

/* What was seen of a process that has gone is now owed by its nearest ancestor. */
static void bequeath(struct proc_usage *usage, const struct proc_usage_process *process)
{
	struct proc_usage_process *heir = find(usage, process->parent);

	for (size_t steps = usage->processes.len; heir && heir->gone && steps; steps--)
		heir = find(usage, heir->parent);
	struct figures *estate = heir && !heir->gone ? &heir->children : &usage->departed;

	add_figures(estate, &process->own);
	add_figures(estate, &process->children);
}

static void read_processes(struct proc_usage *usage, struct figures *sum)
{
	__typeof__(usage->processes) now = { 0 };
	struct proc_usage_process process;

	VEC_EACH(pid, usage->pids) {
		if (!read_process(*pid, &process))
			continue;
		if (target_leaves_children(usage->target)) {
			process.children = (struct figures){ 0 };
			process.parent = 0;
		}
		*VEC_PUSH(now) = process;
	}
	/* One that has gone since may have been read twice: by itself, and in its parent. */
	usage->pids.len = 0;
	VEC_EACH(old, usage->processes)
		old->gone = true;
	VEC_EACH(fresh, now) {
		struct proc_usage_process *old = find(usage, fresh->pid);

		if (is_reaped_by_now(fresh))
			continue;
		ids_add(&usage->pids, fresh->pid);
		if (old && old->birth_ns == fresh->birth_ns)
			old->gone = false;
	}
	VEC_EACH(old, usage->processes)
		if (old->gone)
			bequeath(usage, old);
	*sum = usage->departed;
	size_t kept = 0;

	VEC_EACH(fresh, now) {
		const struct proc_usage_process *old = find(usage, fresh->pid);

		if (!ids_contain(&usage->pids, fresh->pid))
			continue;
		if (old && !old->gone)
			raise_figures(&fresh->children, &old->children);
		add_figures(sum, &fresh->own);
		add_figures(sum, &fresh->children);
		now.at[kept++] = *fresh;
	}
	now.len = kept;
	VEC_FREE(usage->processes);
	usage->processes = now;
}

/* A scan has more figures than stand in for events. */
static void copy_counted(struct figures *to, const uint64_t from[TASK_FIGURES])
{
	_Static_assert((int)TASK_MAJOR_FAULTS < FIGURES, "there is room for them");
	memcpy(to->of, from, (TASK_MAJOR_FAULTS + 1) * sizeof(*to->of));
}

static void read_threads(struct proc_usage *usage, struct figures *figures)
{
	thread_scan_take(&usage->scan, &usage->pids, &usage->threads);
	if (usage->target->detail != DETAIL_THREAD) {
		copy_counted(figures, usage->scan.totals);
		return;
	}
	VEC_EACH(thread, usage->scan.threads)
		copy_counted(&figures[ids_position(&usage->threads, thread->sample.tid)],
			     thread->sample.figures);
}

static void raise_to_rusage(const struct proc_usage *usage, const struct rusage *last,
			    struct figures *figures)
{
	struct figures floor = { {
		[TASK_CPU_NS] =
			clock_from_timeval(last->ru_utime) + clock_from_timeval(last->ru_stime),
		[TASK_MINOR_FAULTS] = (uint64_t)last->ru_minflt,
		[TASK_MAJOR_FAULTS] = (uint64_t)last->ru_majflt,
	} };

	/* The switches that no reading saw may have happened while nothing was to be counted. */
	if (!usage->part_of_run) {
		floor.of[TASK_VOLUNTARY] = (uint64_t)last->ru_nvcsw;
		floor.of[TASK_PREEMPTED] = (uint64_t)last->ru_nivcsw;
	}
	raise_figures(figures, &floor);
}

void proc_usage_read(struct proc_usage *usage, const struct launch *launch, struct figures *figures)
{
	if (usage->threads.len) {
		read_threads(usage, figures);
		return;
	}
	if (usage->target->only_own) {
		usage->pids.len = 0;
		procfs_processes(&usage->pids, true);
		ids_remove(&usage->pids, getpid());
	} else {
		procfs_keep_born_by(&usage->pids, usage->listed_ns);
		if (!target_leaves_children(usage->target))
			procfs_descendants(&usage->pids);
		usage->listed_ns = clock_since_boot();
	}
	read_processes(usage, figures);
	if (usage->needs & (FIGURE_VOLUNTARY | FIGURE_PREEMPTED))
		thread_scan_take(&usage->scan, &usage->pids, NULL);
	figures->of[TASK_VOLUNTARY] = usage->scan.totals[TASK_VOLUNTARY];
	figures->of[TASK_PREEMPTED] = usage->scan.totals[TASK_PREEMPTED];
	if (launch->reaped && ids_contain(&usage->target->ids, launch->pid))
		raise_to_rusage(usage, &launch->usage, figures);
}
