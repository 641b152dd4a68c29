#include "capture/resources.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "kernel/host/access.h"
#include "kernel/host/cpu.h"
#include "kernel/host/procfs.h"

enum {
	SPARE_FILES = 8,      /* for what threads read during the run: /proc, symbols, terminfo */
	COLLECTOR_FILES = 32, /* its loop, timers and channels, and the workers' */
	ENGINE_FILES = 112,   /* its programs, their links and its maps */
	SPLIT_FILES = 48,     /* likewise, for one layout of keys */
	RING_WRITERS = 3,     /* the most that a source opens for one task on one CPU */
	FUNCTION_PLACES = 64, /* its exits are not known yet, and few functions have so many */
	RESULTS_ROOM = 1 << 20,
	SYMBOLS_ROOM = 16 << 20, /* the last hits may be the first to need the kernel's symbols */
	SETUP_ROOM = 128 << 20,  /* more than maps, rings, stacks and the kernel's types take */
};

static bool has_spare_files(void)
{
	int spare[SPARE_FILES];
	size_t count = 0;

	while (count < SPARE_FILES &&
	       (spare[count] = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)) >= 0)
		count++;
	for (size_t i = 0; i < count; i++)
		close(spare[i]);
	return count == SPARE_FILES;
}

int resources_check(const struct capture_options *options, struct error *error)
{
	const size_t least = options->why || options->sampling.on ? SYMBOLS_ROOM : RESULTS_ROOM;

	if (!has_spare_files())
		return error_set(error, ENFILE, "no file descriptors are left for the run");
	return self_memory_limit().option && !alloc_keep_reserve(least)
		       ? access_explain_memory(error)
		       : 0;
}

static bool has_engine(const struct capture_options *options)
{
	return count_mode_is_by_engine(options->mode) ||
	       options->mode == COUNT_BY_PERF_BESIDE_ENGINE;
}

/* Those on which events are opened one by one. Whole CPUs count as a single task. */
static size_t count_tasks(const struct target *target)
{
	id_set pids = target->ids, threads = { 0 };
	size_t count;

	if (target->ids_kind != IDS_PROCESSES && target->ids_kind != IDS_TREE)
		return target->ids_kind == IDS_THREADS ? target->ids.len : 1;
	VEC_UNSHARE(pids);
	if (target->ids_kind == IDS_TREE)
		procfs_descendants(&pids);
	VEC_EACH(pid, pids)
		procfs_threads(*pid, &threads);
	VEC_FREE(pids);
	count = threads.len;
	VEC_FREE(threads);
	return count;
}

/* Each place that is probed takes a link, and an event for each task and for two of evtop's. */
static size_t count_probe_files(const struct window_plan *plan, size_t tasks)
{
	size_t places = 0;

	VEC_EACH(probe, plan->probes)
		places += probe->path ? FUNCTION_PLACES + probe->sites.len : 2;
	return places * (tasks + 3);
}

/* An upper bound, so that whoever raises the limit has to do so only once. */
static size_t count_files(const struct capture_options *options)
{
	id_set present = cpu_present();
	const size_t cpus = MAX(present.len, 1), tasks = count_tasks(&options->target);
	const size_t places = options->target.detail == DETAIL_CPU ? tasks * cpus : tasks;
	const size_t events = options->events.len;
	/* Beside the sources, an attach and the counts of switches may each need rings. */
	const size_t ring_sets = 2U + options->why + options->sampling.on;
	size_t files =
		SPARE_FILES + COLLECTOR_FILES + ring_sets * cpus * (1 + tasks * RING_WRITERS);

	VEC_FREE(present);
	/* Each event is tried out, and calibrated, apart from the counters. It may have a reader.
	 */
	files += 2 * events * (1 + (options->mode == COUNT_BY_ENGINE ? 0 : places));
	if (has_engine(options))
		files += ENGINE_FILES + cpus * (events + RING_WRITERS) +
			 count_probe_files(&options->plan, tasks);
	VEC_EACH(plan, options->splits)
		files += plan->targets.len * (SPLIT_FILES + 2 * cpus);
	return files;
}

static size_t count_open_files(size_t limit)
{
	size_t count = 0;

	for (size_t fd = 0; fd < limit; fd++)
		count += fcntl((int)fd, F_GETFD) >= 0;
	return count;
}

static int explain_files(const struct capture_options *options, int code, struct error *error)
{
	const size_t more = count_files(options);
	struct rlimit limit = { 0 };
	size_t needed;

	getrlimit(RLIMIT_NOFILE, &limit);
	/* libbpf takes a want of descriptors for a want of features, and dlopen() gives no code. */
	if (code != -EMFILE && code != -ENFILE &&
	    ((code != -ENOTSUP && code != -ELIBACC) || limit.rlim_cur > 2 * more))
		return code;
	needed = count_open_files(limit.rlim_cur) + more;
	if (needed <= limit.rlim_cur)
		return code;
	error_describe(error,
		       "this run needs up to %zu file descriptors, but the hard limit is %llu",
		       needed, (unsigned long long)limit.rlim_max);
	error_advise(error, "Raise the limit: sudo prlimit --pid $$ --nofile=%zu", needed);
	return -EMFILE;
}

static bool is_short_of_memory(void)
{
	return self_memory_limit().option && !alloc_has_room(SETUP_ROOM);
}

int resources_explain(const struct capture_options *options, int code, struct error *error)
{
	if ((code == -ENOMEM && self_memory_limit().option) ||
	    ((code == -ENOTSUP || code == -ELIBACC) && has_engine(options) && is_short_of_memory()))
		return access_explain_memory(error);
	if (code == -EAGAIN)
		return resources_explain_thread(EAGAIN, error);
	/* An attach knows better how many its threads need, if counters are all that they get. */
	if (code == -EMFILE && !has_engine(options) && !options->why && !options->sampling.on &&
	    count_tasks(&options->target) > COLLECTOR_FILES)
		return code;
	return explain_files(options, code, error);
}

int resources_explain_thread(int failure, struct error *error)
{
	if (is_short_of_memory())
		return access_explain_memory(error);
	error_describe(error, "cannot start a thread or a process: %s", strerror(failure));
	error_advise(error, "See `ulimit -u`, and the cgroup's pids.max.");
	return -failure;
}
