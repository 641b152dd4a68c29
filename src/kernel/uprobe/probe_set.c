#include "kernel/uprobe/probe_set.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include "base/text.h"
#include "kernel/host/procfs.h"
#include "kernel/perf/perf.h"

enum {
	SEMAPHORE_SHIFT = 32, /* in the config of the uprobe PMU */
	SCANS_MAX = 4         /* for threads that are born while their siblings get their events */
};

/*
 * The kernel probes the memory of the task that an event was made for. But at a switch between
 * related tasks it may swap their events, and the first to exit then takes the other's probes with
 * it. Since Linux 6.12, asking to read inherited events in samples turns that swapping off.
 */
static void make_inheritable(struct perf_event_attr *attr)
{
	attr->inherit = 1;
	attr->sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID;
}

static bool can_inherit(void)
{
	struct perf_event_attr attr = perf_dummy();

	make_inheritable(&attr);
	const int fd = perf_open(&attr, (struct perf_place){ 0, -1 }, -1);

	return fd >= 0 && !close(fd);
}

void probe_set_plan(struct probe_set *set, const struct target *target, bool may_confine)
{
	*set = (struct probe_set){ .inherited = target->inherit };
	set->defined = trace_events_open(&set->events);
	set->confined = set->defined && may_confine && target->ids_kind != IDS_CPUS &&
			(!target->inherit || can_inherit());
}

/* A program that is attached to an event runs on every CPU, and whether it is enabled or not. */
static int open_event(probe_fd_list *fds, const struct perf_event_attr *attr, pid_t tid)
{
	const int fd =
		perf_open(attr, (struct perf_place){ tid, tid < 0 ? sched_getcpu() : -1 }, -1);

	if (fd < 0)
		return fd;
	*VEC_PUSH(*fds) = fd;
	return 0;
}

/* Opens the trace event of every point for one thread: 0 for the caller, or -1 for all. */
static int open_points(const struct probe_set *set, probe_fd_list *fds, pid_t tid, bool inherit)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT, .disabled = 1 };
	int code = 0;

	if (inherit)
		make_inheritable(&attr);
	for (size_t i = 0; i < set->ids.len && !code; i++) {
		attr.config = (uint32_t)set->ids.at[i];
		code = open_event(fds, &attr, tid);
	}
	return code;
}

static void close_all(probe_fd_list *fds)
{
	VEC_EACH(fd, *fds)
		close(*fd);
	VEC_FREE(*fds);
}

struct anchoring {
	struct probe_set *set;
	int code;
};

static void *open_own_anchors(void *context)
{
	struct anchoring *anchoring = context;

	anchoring->code = open_points(anchoring->set, &anchoring->set->anchors, 0, false);
	return NULL;
}

/* The events of a thread that has exited stay open, and stand for no memory. */
static int open_anchors(struct probe_set *set)
{
	struct anchoring anchoring = { set, 0 };
	pthread_t thread;
	const int failure = pthread_create(&thread, NULL, open_own_anchors, &anchoring);

	if (failure)
		return -failure;
	pthread_join(thread, NULL);
	return anchoring.code;
}

static id_set threads_of(const struct target *target)
{
	id_set named = target->ids, threads = { 0 };

	VEC_UNSHARE(named);
	if (target->ids_kind == IDS_HELD || target->ids_kind == IDS_THREADS)
		return named;
	if (target->ids_kind == IDS_TREE)
		procfs_descendants(&named);
	ids_remove(&named, getpid());
	VEC_EACH(pid, named)
		procfs_threads(*pid, &threads);
	VEC_FREE(named);
	return threads;
}

/* Each thread needs the event: any of them may fork, or outlive the others. */
static int open_for_target(struct probe_set *set, const struct target *target)
{
	id_set done = { 0 };
	bool any_new = true;
	int code = 0;

	for (int scan = 0; scan < SCANS_MAX && any_new && !code; scan++) {
		id_set threads = threads_of(target);

		any_new = false;
		VEC_EACH(tid, threads) {
			if (code || ids_contain(&done, *tid))
				continue;
			any_new = true;
			ids_add(&done, *tid);
			if ((code = open_points(set, &set->placed, *tid, target->inherit)) ==
			    -ESRCH)
				code = 0;
		}
		VEC_FREE(threads);
	}
	VEC_FREE(done);
	return code;
}

static void close_placed(void *context)
{
	struct probe_set *set = context;

	close_all(&set->placed);
}

static int open_defined(struct probe_set *set, const struct probe_points *points,
			const struct target *target)
{
	int code;

	VEC_EACH(point, points->points) {
		if ((code = trace_events_define(&set->events, point)) < 0)
			return code;
		*VEC_PUSH(set->ids) = code;
		ids_add(&set->watch.fds, point->fd);
	}
	if ((code = open_anchors(set)))
		return code;
	code = set->confined ? open_for_target(set, target)
			     : open_points(set, &set->placed, -1, false);
	set->watch.before_write = close_placed;
	set->watch.context = set;
	return code ? code : write_watch_start(&set->watch);
}

/* Children cannot inherit such an event: fork() would look for its path in their memory. */
static int open_through_pmu(struct probe_set *set, const struct probe_points *points)
{
	const int64_t type = file_read_number(-1, "/sys/bus/event_source/devices/uprobe/type");
	char path[32];
	int code = type < 0 ? -ENODEV : 0;

	for (size_t i = 0; i < points->points.len && !code; i++) {
		const struct probe_point *point = &points->points.at[i];
		const struct perf_event_attr attr = { .type = (uint32_t)type,
						      .config = point->semaphore << SEMAPHORE_SHIFT,
						      .uprobe_path = (uintptr_t)path,
						      .probe_offset = point->offset };

		TEXT_FORMAT(path, "/proc/self/fd/%d", point->fd);
		code = open_event(&set->anchors, &attr, -1);
	}
	return code;
}

int probe_set_open(struct probe_set *set, const struct probe_points *points,
		   const struct target *target)
{
	return set->defined ? open_defined(set, points, target) : open_through_pmu(set, points);
}

void probe_set_join(struct probe_set *set)
{
	if (set->confined)
		open_points(set, &set->own, 0, false);
}

void probe_set_leave(struct probe_set *set)
{
	close_all(&set->own);
}

/*
 * A child that is not followed still has copies of its parent's breakpoints. The kernel looks for
 * such at the close of a living task's event, and by now all of the target's may be dead.
 */
void probe_set_withdraw(struct probe_set *set)
{
	write_watch_stop(&set->watch);
	if (!set->placed.len)
		return;
	close_all(&set->placed);
	if (!set->inherited)
		probe_set_join(set);
	probe_set_leave(set);
}

/*
 * Closing an anchor holds a lock that every open of a tracepoint needs, and closing a link does
 * not. They take turns, so that a run which starts meanwhile is not held up at each of its opens.
 */
void probe_set_close(struct probe_set *set)
{
	probe_fd_list fds = { 0 };

	probe_set_withdraw(set);
	for (size_t i = 0; i < set->anchors.len; i++) {
		if (i < set->links.len)
			*VEC_PUSH(fds) = set->links.at[i];
		*VEC_PUSH(fds) = set->anchors.at[i];
	}
	if (set->defined) {
		perf_close_in_background(fds.at, fds.len);
		fds.len = 0;
		trace_events_close(&set->events);
	}
	close_all(&fds);
	VEC_FREE(set->anchors);
	VEC_FREE(set->links);
	VEC_FREE(set->ids);
}
