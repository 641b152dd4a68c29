/* Which threads there are: from switch records, or else from listing /proc. */
#include "capture/count/thread_watch_parts.h"

#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "kernel/host/procfs.h"
#include "kernel/perf/attach.h"

struct watched_thread *thread_watch_look_up(const struct thread_watch *watch, pid_t tid)
{
	struct watched_thread *thread;

	HASH_FIND_INT(watch->by_tid, &tid, thread);
	return thread;
}

static struct watched_thread *add_thread(struct thread_watch *watch, pid_t pid, pid_t tid,
					 uint64_t birth_ns)
{
	struct watched_thread *thread = alloc_array(1, sizeof(*thread));
	const struct watched_thread *leader = thread_watch_look_up(watch, pid);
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

void thread_watch_end(struct thread_watch *watch, struct watched_thread *thread,
		      const struct thread_look *zombie, uint64_t time_ns)
{
	thread_time_end(&thread->time, zombie, time_ns);
	thread->task.exited = true;
	HASH_DEL(watch->by_tid, thread);
	watch->collect(watch->context, thread);
}

/* The state comes first: the sums of a thread that was seen asleep are up to date. */
bool thread_sighting_read(pid_t pid, pid_t tid, struct thread_sighting *seen)
{
	const uint64_t began_ns = clock_now();
	struct proc_turns turns;

	if (procfs_stat(pid, tid, &seen->stat) || procfs_turns(pid, tid, &turns))
		return false;
	seen->dead = seen->stat.state == 'Z' || seen->stat.state == 'X';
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

	thread_time_bear_between(&thread->time, MIN(latest_ns, MAX(rounded_ns, watch->listed_ns)),
				 latest_ns);
}

struct watched_thread *thread_watch_adopt(struct thread_watch *watch, pid_t pid, pid_t tid)
{
	struct watched_thread *thread;
	struct thread_sighting seen;

	if (!thread_sighting_read(pid, tid, &seen) || seen.dead)
		return NULL;
	thread = add_thread(watch, pid, tid, seen.stat.birth_ns);
	thread->looked_at = true;
	TEXT_COPY(thread->task.comm, seen.stat.comm);
	if (watch->cut_ns &&
	    procfs_birth_time(seen.stat.birth_ns) + TASK_BIRTH_STEP_NS > watch->cut_ns) {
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
		if (!thread_watch_look_up(watch, *tid))
			thread_watch_adopt(watch, pid, *tid);
	VEC_FREE(tids);
}

static void adopt_processes(struct thread_watch *watch, id_set *pids)
{
	VEC_EACH(pid, *pids)
		if (*pid != getpid() && !thread_watch_look_up(watch, *pid))
			adopt_threads(watch, *pid);
	VEC_FREE(*pids);
}

void thread_watch_adopt_offspring(struct thread_watch *watch, const struct watched_thread *thread)
{
	id_set children = { 0 };

	if (!watch->target.inherit || watch->target.ids_kind == IDS_THREADS ||
	    (watch->has_records && !watch->switches.ring_set.lost))
		return;
	adopt_threads(watch, thread->task.pid);
	if (watch->has_records || watch->target.only_own || target_leaves_children(&watch->target))
		return;
	procfs_children(thread->task.pid, thread->task.tid, &children);
	adopt_processes(watch, &children);
}

void thread_watch_begin_round(struct thread_watch *watch)
{
	id_set own = { 0 };

	watch->listed_ns = watch->round_ns;
	watch->round_ns = clock_now();
	watch->listed.len = 0;
	if (watch->target.only_own)
		procfs_processes(&own, true);
	adopt_processes(watch, &own);
}

static void take_birth(struct thread_watch *watch, const struct switch_event *event)
{
	const uint64_t birth_ns = event->time_ns + clock_suspended();
	const struct watched_thread *parent = thread_watch_look_up(watch, event->parent);
	struct watched_thread *thread = thread_watch_look_up(watch, event->tid);

	if (event->tid == event->pid && target_leaves_children(&watch->target))
		return;
	/* It was born while the target was being listed. */
	if (thread && thread->time.until_ns > event->time_ns)
		return;
	if (thread)
		thread_watch_end(watch, thread, NULL, event->time_ns);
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
	struct watched_thread *thread = thread_watch_look_up(watch, event->tid);

	if (event->type == SWITCH_LOSS) {
		for (thread = watch->by_tid; thread; thread = thread->hh.next)
			thread_time_lose_records(&thread->time, 0);
		return;
	}
	if (event->type == SWITCH_BIRTH) {
		take_birth(watch, event);
		return;
	}
	if (!thread && (event->type != SWITCH_IN ||
			!(thread = thread_watch_adopt(watch, event->pid, event->tid))))
		return;
	if (event->type == SWITCH_NAME)
		TEXT_COPY(thread->task.comm, event->comm);
	else if (event->type == SWITCH_EXIT || !event->after_loss)
		thread_time_move(&thread->time, states[event->type], event->time_ns);
}

void thread_watch_drain(struct thread_watch *watch, uint64_t until_ns)
{
	switch_records_visit(&watch->switches, until_ns, take_event, watch);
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
	if (target->ids_kind == IDS_TREE ||
	    (target->ids_kind == IDS_PROCESSES && target->inherit && !watch->has_records &&
	     !target->best_effort && !target_leaves_children(target)))
		procfs_descendants(ids);
	watch->round_ns = clock_now();
	VEC_EACH(id, *ids) {
		/* Only the first thread of a held process will outlive its exec. */
		if (target->ids_kind == IDS_THREADS || target->ids_kind == IDS_HELD)
			thread_watch_adopt(watch, procfs_process_of(*id), *id);
		else
			adopt_threads(watch, *id);
	}
	watch->cut_ns = watch->round_ns;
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
