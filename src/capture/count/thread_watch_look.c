/* When and how each thread is looked at. */
#include <sched.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "capture/count/thread_watch_parts.h"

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

/* A thread on its way to read an answer is asleep within microseconds, unless evtop has its CPU. */
static bool is_steady(const struct watched_thread *thread, struct thread_sighting *seen,
		      enum occasion occasion)
{
	/* evtop lost its CPU halfway, so the state may not go with the sums. */
	if (seen->look.time_ns - seen->look.began_ns > SLICE_NS / 2)
		return false;
	if (thread->time.recorded)
		return thread->time.since_ns < seen->look.began_ns;
	if (occasion != AT_MARKER || !seen->look.runnable)
		return true;
	seen->look.current = seen->stat.cpu == sched_getcpu();
	return seen->look.current;
}

/* Reads a thread's sums, and the records up to the same moment. Returns false if it is gone. */
static bool sight(struct thread_watch *watch, struct watched_thread *thread, enum occasion occasion,
		  struct thread_sighting *seen)
{
	int tries = occasion == AT_MARKER ? MARKER_TRIES : LOOK_TRIES;
	bool found;

	do {
		found = thread_sighting_read(thread->task.pid, thread->task.tid, seen) &&
			(!thread->looked_at || seen->stat.birth_ns == thread->task.birth_ns);
		if (!found)
			seen->look.time_ns = clock_now();
		thread_watch_drain(watch, seen->look.time_ns);
	} while (found && --tries && !is_steady(thread, seen, occasion));
	return found;
}

static void describe(struct watched_thread *thread, const struct proc_stat *stat)
{
	/* A record that came after the look may have brought a newer name. */
	if (!thread->time.recorded || !thread->task.comm[0])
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

/* Only a slot says when a marker was sent, but since then evtop has been busy or without a CPU. */
static uint64_t estimate_hold(const struct thread_watch *watch, uint64_t time_ns)
{
	if (watch->slot)
		return marker_slot_waited_ns(watch->slot, time_ns);
	if (watch->queued_ns)
		return time_ns - watch->queued_ns;
	return watch->own_wait_ns ? read_own_wait() - watch->own_wait_ns : 0;
}

static void look_at(struct thread_watch *watch, struct watched_thread *thread,
		    enum occasion occasion)
{
	struct thread_time *time = &thread->time;
	struct thread_sighting seen;

	if (thread->task.exited)
		return;
	const bool found = sight(watch, thread, occasion, &seen);
	struct thread_look *look = &seen.look;

	/* Among those records may have been the birth of another with its id. */
	if (thread->task.exited)
		return;
	/* A thread that calls exec takes the place of the first, with sums of its own. */
	if (!found || look->cpu_ns < time->last.cpu_ns) {
		thread_watch_end(watch, thread, NULL, look->time_ns);
		if (found)
			thread_watch_adopt(watch, thread->task.pid, thread->task.tid);
		return;
	}
	const bool in_queue = occasion != AT_MARKER && !seen.dead &&
			      marker_slots_hold(watch->slots, thread->task.tid);

	/* This is no sleep of its own, and its marker will bring a look. */
	if (in_queue && occasion == IN_ROUND) {
		thread_watch_adopt_offspring(watch, thread);
		return;
	}
	const bool has_run = look->runnable || look->cpu_ns != time->last.cpu_ns;

	describe(thread, &seen.stat);
	look->sleeps = time->last.sleeps;
	if (!time->recorded && has_run)
		procfs_sleeps(thread->task.pid, thread->task.tid, &look->sleeps);
	/* It may have started a thread since its process was listed in this round. */
	const bool lists_later =
		occasion == AT_MARKER || ids_contain(&watch->listed, thread->task.pid);

	if (occasion != AT_MARKER && (has_run || thread->must_list))
		thread_watch_adopt_offspring(watch, thread);
	thread->must_list =
		lists_later && (has_run || (thread->must_list && occasion == AT_MARKER));
	look->at_marker = occasion == AT_MARKER || in_queue;
	if (occasion == AT_MARKER && (watch->slot || !time->recorded))
		look->held_ns = estimate_hold(watch, look->time_ns);
	if (!seen.dead || (occasion == AT_EXIT && time->state != THREAD_EXITING))
		thread_time_look(time, look, occasion != IN_ROUND);
	if (seen.dead)
		thread_watch_end(watch, thread, look, look->time_ns);
	else
		watch->collect(watch->context, thread);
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
		thread_watch_begin_round(watch);
	thread_watch_drain(watch, clock_now());
	while (watch->next < watch->threads.len) {
		look_at(watch, watch->threads.at[watch->next++], IN_ROUND);
		if (clock_now() > until_ns && watch->next < watch->threads.len)
			return false;
	}
	end_round(watch);
	return true;
}

/* Whether it was asleep at the last look, and has not run since. One small file tells. */
static bool is_dormant(const struct watched_thread *thread)
{
	const struct thread_look *last = &thread->time.last;
	struct proc_turns turns;

	if (thread->task.exited)
		return false;
	if (thread->time.recorded || thread->time.state != THREAD_UNSEEN)
		return thread_time_is_dormant(&thread->time);
	return last->turns && !last->runnable && !thread->must_list &&
	       !procfs_turns(thread->task.pid, thread->task.tid, &turns) &&
	       turns.turns == last->turns;
}

void thread_watch_cut(struct thread_watch *watch, bool in_haste)
{
	thread_watch_begin_round(watch);
	thread_watch_drain(watch, clock_now());
	const uint64_t now_ns = clock_now();

	for (size_t i = 0; i < watch->threads.len; i++) {
		struct watched_thread *thread = watch->threads.at[i];

		if (in_haste && clock_now() - now_ns > SLICE_NS && is_dormant(thread)) {
			thread_time_assume_asleep(&thread->time, now_ns);
			watch->collect(watch->context, thread);
		} else {
			look_at(watch, thread, AT_CUT);
		}
	}
	watch->cut_ns = now_ns;
	end_round(watch);
}

struct watched_thread *thread_watch_find(struct thread_watch *watch, pid_t tid)
{
	thread_watch_drain(watch, clock_now());
	if (!thread_watch_look_up(watch, tid)) {
		watch->next = 0;
		while (!thread_watch_continue(watch) && !thread_watch_look_up(watch, tid))
			continue;
	}
	return thread_watch_look_up(watch, tid);
}

void thread_watch_cut_at_marker(struct thread_watch *watch, struct watched_thread *thread)
{
	look_at(watch, thread, AT_MARKER);
}

void thread_watch_answer_marker(struct thread_watch *watch, pid_t tid)
{
	struct watched_thread *thread = thread_watch_look_up(watch, tid);

	if (thread && thread->time.answered_ns)
		thread->time.answered_ns = clock_now();
}

void thread_watch_see_exit(struct thread_watch *watch, pid_t tid)
{
	struct watched_thread *thread = thread_watch_look_up(watch, tid);
	struct proc_stat stat;

	if (thread && !procfs_stat(tid, tid, &stat) && stat.state == 'Z')
		look_at(watch, thread, AT_EXIT);
}
