#include "capture/count/thread_watch.h"

#include <sched.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "kernel/host/procfs.h"
#include "kernel/perf/attach.h"

#define SLICE_NS NS_PER_MS

enum {
	LOOK_TRIES = 3,
	MARKER_TRIES = 20,
};

enum occasion {
	IN_ROUND,
	AT_CUT,
	AT_MARKER,
	AT_EXIT,
};

struct sighting {
	struct thread_look look;
	struct proc_stat stat;
};

static struct watched_thread *look_up(const struct thread_watch *watch, pid_t tid)
{
	struct watched_thread *thread;

	HASH_FIND_INT(watch->by_tid, &tid, thread);
	return thread;
}

static struct watched_thread *add_thread(struct thread_watch *watch, pid_t pid, pid_t tid,
					 uint64_t birth_ns)
{
	struct watched_thread *thread = alloc_array(1, sizeof(*thread));
	const struct watched_thread *leader = look_up(watch, pid);
	struct proc_stat stat = { .birth_ns = birth_ns };

	if (leader)
		stat.birth_ns = leader->task.process_birth_ns;
	else if (tid != pid)
		procfs_stat(pid, pid, &stat);
	thread->task = (struct task_count_head){
		.pid = pid, .tid = tid, .birth_ns = birth_ns, .process_birth_ns = stat.birth_ns
	};
	HASH_ADD_INT(watch->by_tid, task.tid, thread);
	*VEC_PUSH(watch->threads) = thread;
	return thread;
}

static void end_thread(struct thread_watch *watch, struct watched_thread *thread,
		       const struct thread_look *zombie, uint64_t time_ns)
{
	thread_time_end(&thread->time, zombie, time_ns);
	thread->task.exited = true;
	HASH_DEL(watch->by_tid, thread);
	watch->collect(watch->context, thread);
}

static bool is_dead(const struct proc_stat *stat)
{
	return stat->state == 'Z' || stat->state == 'X';
}

/* The state comes first: the sums of a thread that was seen asleep are up to date. */
static bool read_thread(pid_t pid, pid_t tid, struct sighting *seen)
{
	const uint64_t began_ns = clock_now();
	struct proc_turns turns;

	if (procfs_stat(pid, tid, &seen->stat) || procfs_turns(pid, tid, &turns))
		return false;
	seen->look = (struct thread_look){ .began_ns = began_ns,
					   .time_ns = clock_now(),
					   .cpu_ns = turns.cpu_ns,
					   .waited_ns = turns.waited_ns,
.turns = turns.turns,
					   .runnable = seen->stat.state == 'R' };
	return true;
}

/* /proc rounds a birth down, so the first moments of a life are in doubt. */
static void bear_unrecorded(const struct thread_watch *watch, struct watched_thread *thread,
			    const struct thread_look *look)
{
	const uint64_t rounded_ns = procfs_birth_time(thread->task.birth_ns);
	const uint64_t latest_ns = MIN(rounded_ns + TASK_BIRTH_STEP_NS,
				       look->time_ns - look->cpu_ns - look->waited_ns);
	const uint64_t doubt_ns = latest_ns - MIN(latest_ns, MAX(rounded_ns, watch->listed_ns));

	thread_time_bear(&thread->time, latest_ns, false);
	thread->time.split.parts[PART_OTHER] = thread->time.split.unknown_ns = doubt_ns;
}

/* Takes in a thread whose birth no record told of. Returns NULL if it is dead. */
static struct watched_thread *adopt(struct thread_watch *watch, pid_t pid, pid_t tid)
{
	struct watched_thread *thread;
	struct sighting seen;

	if (!read_thread(pid, tid, &seen) || is_dead(&seen.stat))
		return NULL;
	thread = add_thread(watch, pid, tid, seen.stat.birth_ns);
	thread->looked_at = true;
	TEXT_COPY(thread->task.comm, seen.stat.comm);
	if (watch->listed_ns &&
	    procfs_birth_time(seen.stat.birth_ns) + TASK_BIRTH_STEP_NS > watch->listed_ns) {
		bear_unrecorded(watch, thread, &seen.look);
		return thread;
	}
	procfs_sleeps(pid, tid, &seen.look.sleeps);
	thread_time_start(&thread->time, &seen.look);
	if (watch->has_records && !seen.look.runnable)
		thread_time_move(&thread->time, THREAD_ASLEEP, seen.look.began_ns);
	return thread;
}

static void adopt_threads(struct thread_watch *watch, pid_t pid)
{
	id_set tids = { 0 };

	if (ids_contain(&watch->listed, pid))
		return;
	ids_add(&watch->listed, pid);
	procfs_threads(pid, &tids);
	VEC_EACH(tid, tids)
		if (!look_up(watch, *tid))
			adopt(watch, pid, *tid);
	VEC_FREE(tids);
}

static void adopt_processes(struct thread_watch *watch, id_set *pids)
{
	VEC_EACH(pid, *pids)
		if (*pid != getpid() && !look_up(watch, *pid))
			adopt_threads(watch, *pid);
	VEC_FREE(*pids);
}

/* For a thread that has run, since no other can have any that are new. */
static void adopt_offspring(struct thread_watch *watch, const struct watched_thread *thread)
{
	id_set children = { 0 };

	if (!watch->target.inherit || watch->target.ids_kind == IDS_THREADS)
		return;
	adopt_threads(watch, thread->task.pid);
	if (watch->has_records || watch->target.only_own)
		return;
	procfs_children(thread->task.pid, thread->task.tid, &children);
	adopt_processes(watch, &children);
}

static void take_birth(struct thread_watch *watch, const struct switch_event *event)
{
	const uint64_t birth_ns = event->time_ns + clock_since_boot() - clock_now();
	const struct watched_thread *parent = look_up(watch, event->parent);
	struct watched_thread *thread = look_up(watch, event->tid);

	/* It was born while the target was being listed. */
	if (thread && thread->time.until_ns > event->time_ns)
		return;
	if (thread)
		end_thread(watch, thread, NULL, event->time_ns);
	thread = add_thread(watch, event->pid, event->tid, procfs_round_birth(birth_ns));
	if (parent && parent != thread)
		TEXT_COPY(thread->task.comm, parent->task.comm);
	thread_time_bear(&thread->time, event->time_ns, !event->after_loss);
}

static void take_event(void *context, const struct switch_event *event)
{
	static const enum thread_state states[] = {
		[SWITCH_IN] = THREAD_ON_CPU,
		[SWITCH_PREEMPTED] = THREAD_WAITING,
		[SWITCH_ASLEEP] = THREAD_ASLEEP,
		[SWITCH_EXIT] = THREAD_EXITING,
	};
	struct thread_watch *watch = context;
	struct watched_thread *thread = look_up(watch, event->tid);

	if (event->type == SWITCH_LOSS) {
		for (thread = watch->by_tid; thread; thread = thread->hh.next)
			thread_time_lose_records(&thread->time, 0);
		return;
	}
	if (event->type == SWITCH_BIRTH) {
		take_birth(watch, event);
		return;
	}
	if (!thread &&
	    (event->type != SWITCH_IN || !(thread = adopt(watch, event->pid, event->tid))))
		return;
	if (event->type == SWITCH_NAME)
		TEXT_COPY(thread->task.comm, event->comm);
	else if (event->type == SWITCH_EXIT || !event->after_loss)
		thread_time_move(&thread->time, states[event->type], event->time_ns);
}

void thread_watch_drain(struct thread_watch *watch)
{
	switch_records_visit(&watch->switches, clock_now(), take_event, watch);
}

/* A thread on its way to read an answer is asleep within microseconds, unless evtop has its CPU. */
static bool is_steady(const struct watched_thread *thread, struct sighting *seen,
		      enum occasion occasion)
{
	if (thread->time.recorded)
		return thread->time.since_ns < seen->look.began_ns;
	if (occasion != AT_MARKER || !seen->look.runnable)
		return true;
	seen->look.current = seen->stat.cpu == sched_getcpu();
	return seen->look.current;
}

/* Reads a thread's sums, and the records up to the same moment. Returns false if it is gone. */
static bool sight(struct thread_watch *watch, struct watched_thread *thread, enum occasion occasion,
		  struct sighting *seen)
{
	int tries = occasion == AT_MARKER ? MARKER_TRIES : LOOK_TRIES;
	bool found;

	do {
		found = read_thread(thread->task.pid, thread->task.tid, seen) &&
			(!thread->looked_at || seen->stat.birth_ns == thread->task.birth_ns);
		if (!found)
			seen->look.time_ns = clock_now();
		switch_records_visit(&watch->switches, seen->look.time_ns, take_event, watch);
	} while (found && --tries && !is_steady(thread, seen, occasion));
	return found;
}

static void describe(struct watched_thread *thread, const struct proc_stat *stat)
{
	TEXT_COPY(thread->task.comm, stat->comm);
	if (!thread->looked_at)
		thread->task.birth_ns = stat->birth_ns;
	thread->looked_at = true;
}

static uint64_t read_own_wait(void)
{
	struct proc_turns turns = { 0 };

	procfs_turns(getpid(), gettid(), &turns);
	return turns.waited_ns;
}

void thread_watch_await_markers(struct thread_watch *watch, bool queued)
{
	if (!queued || !watch->queued_ns)
		watch->queued_ns = queued ? clock_now() : 0;
	if (!queued && !watch->has_records)
		watch->own_wait_ns = read_own_wait();
}

/* No record says when a marker was sent, but since then evtop has been busy or without a CPU. */
static uint64_t estimate_hold(const struct thread_watch *watch, uint64_t time_ns)
{
	if (watch->queued_ns)
		return time_ns - watch->queued_ns;
	return watch->own_wait_ns ? read_own_wait() - watch->own_wait_ns : 0;
}

static void look_at(struct thread_watch *watch, struct watched_thread *thread,
		    enum occasion occasion)
{
	struct thread_time *time = &thread->time;
	struct sighting seen;

	if (thread->task.exited)
		return;
	const bool found = sight(watch, thread, occasion, &seen);
	struct thread_look *look = &seen.look;

	/* Among those records may have been the birth of another with its id. */
	if (thread->task.exited)
		return;
	/* A thread that calls exec takes the place of the first, with sums of its own. */
	if (!found || look->cpu_ns < time->last.cpu_ns) {
		end_thread(watch, thread, NULL, look->time_ns);
		if (found)
			adopt(watch, thread->task.pid, thread->task.tid);
		return;
	}
	const bool has_run = look->runnable || look->cpu_ns != time->last.cpu_ns;

	describe(thread, &seen.stat);
	look->sleeps = time->last.sleeps;
	if (!time->recorded && has_run)
		procfs_sleeps(thread->task.pid, thread->task.tid, &look->sleeps);
	if (has_run && (!watch->has_records || watch->switches.ring_set.lost) &&
	    occasion != AT_MARKER)
		adopt_offspring(watch, thread);
	look->at_marker = occasion == AT_MARKER;
	if (look->at_marker && !time->recorded)
		look->held_ns = estimate_hold(watch, look->time_ns);
	if (!is_dead(&seen.stat) || (occasion == AT_EXIT && time->state != THREAD_EXITING))
		thread_time_look(time, look, occasion != IN_ROUND);
	if (is_dead(&seen.stat))
		end_thread(watch, thread, look, look->time_ns);
	else
		watch->collect(watch->context, thread);
}

static void begin_round(struct thread_watch *watch)
{
	id_set own = { 0 };

	watch->listed_ns = watch->round_ns;
	watch->round_ns = clock_now();
	watch->listed.len = 0;
	if (watch->target.only_own)
		procfs_processes(&own, true);
	adopt_processes(watch, &own);
}

static void end_round(struct thread_watch *watch)
{
	size_t kept = 0;

	VEC_EACH(thread, watch->threads)
		if ((*thread)->task.exited && !(*thread)->kept)
			free(*thread);
		else
			watch->threads.at[kept++] = *thread;
	watch->threads.len = kept;
	watch->next = 0;
}

bool thread_watch_continue(struct thread_watch *watch)
{
	const uint64_t until_ns = clock_now() + SLICE_NS;

	if (!watch->next)
		begin_round(watch);
	thread_watch_drain(watch);
	while (watch->next < watch->threads.len) {
		look_at(watch, watch->threads.at[watch->next++], IN_ROUND);
		if (clock_now() > until_ns && watch->next < watch->threads.len)
			return false;
	}
	end_round(watch);
	return true;
}

void thread_watch_cut(struct thread_watch *watch, bool in_haste)
{
	begin_round(watch);
	thread_watch_drain(watch);
	const uint64_t now_ns = clock_now();

	for (size_t i = 0; i < watch->threads.len; i++) {
		struct watched_thread *thread = watch->threads.at[i];

		if (in_haste && !thread->task.exited && thread_time_is_dormant(&thread->time) &&
		    clock_now() - now_ns > SLICE_NS) {
			thread_time_assume_asleep(&thread->time, now_ns);
			watch->collect(watch->context, thread);
		} else {
			look_at(watch, thread, AT_CUT);
		}
	}
	end_round(watch);
}

struct watched_thread *thread_watch_find(struct thread_watch *watch, pid_t tid)
{
	thread_watch_drain(watch);
	if (!look_up(watch, tid)) {
		watch->next = 0;
		while (!thread_watch_continue(watch) && !look_up(watch, tid))
			continue;
	}
	return look_up(watch, tid);
}

void thread_watch_cut_at_marker(struct thread_watch *watch, struct watched_thread *thread)
{
	look_at(watch, thread, AT_MARKER);
}

void thread_watch_see_exit(struct thread_watch *watch, pid_t tid)
{
	struct watched_thread *thread = look_up(watch, tid);
	struct proc_stat stat;

	if (thread && !procfs_stat(tid, tid, &stat) && is_dead(&stat))
		look_at(watch, thread, AT_EXIT);
}

static bool open_records(struct thread_watch *watch)
{
	struct switch_records *switches = &watch->switches;
	const struct target *target = &watch->target;
	struct error ignored;
	bool settled;

	if (target->best_effort)
		return false;
	switches->with_names = true;
	if (!switch_records_open(switches, target, &ignored)) {
		/* Its time counts from the start of the run, and no record may be missing. */
		switches->on_exec = false;
		if (!(target->ids_kind == IDS_HELD
			      ? ring_set_add_task(&switches->ring_set, target->ids.at[0])
			      : attach_ring_set(target, &switches->ring_set, 1, &settled,
						&ignored)))
			return true;
	}
	switch_records_close(switches);
	*switches = (struct switch_records){ 0 };
	return false;
}

void thread_watch_open(struct thread_watch *watch, const struct target *target)
{
	id_set *ids = &watch->target.ids;

	watch->target = *target;
	VEC_UNSHARE(*ids);
	if (target->named_ns)
		procfs_keep_born_by(ids, target->named_ns);
	watch->has_records = ids->len && open_records(watch);
	/* As in the counts from /proc, a process comes with the children that it has. */
	if (target->ids_kind == IDS_TREE || (target->ids_kind == IDS_PROCESSES && target->inherit &&
					     !watch->has_records && !target->best_effort))
		procfs_descendants(ids);
	watch->round_ns = clock_now();
	VEC_EACH(id, *ids) {
		if (target->ids_kind == IDS_THREADS)
			adopt(watch, procfs_process_of(*id), *id);
		else
			adopt_threads(watch, *id);
	}
}

void thread_watch_close(struct thread_watch *watch)
{
	HASH_CLEAR(hh, watch->by_tid);
	VEC_EACH(thread, watch->threads)
		free(*thread);
	VEC_FREE(watch->threads);
	VEC_FREE(watch->listed);
	VEC_FREE(watch->target.ids);
	switch_records_close(&watch->switches);
}
