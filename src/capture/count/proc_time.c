#include "capture/count/proc_time.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "capture/count/thread_watch.h"
#include "kernel/engine/engine.h"
#include "kernel/host/launch.h"
#include "kernel/host/procfs.h"

/* A thread takes its sums with it when it exits, so it is looked at often. */
#define ROUND_PERIOD_NS (10 * NS_PER_MS)
#define OWN_ROUND_PERIOD_NS (250 * NS_PER_MS)
#define NOTE_PERIOD_NS NS_PER_S

enum {
	REST_PER_WORK = 19, /* rounds take a twentieth of a CPU at most */
};

struct task_time {
	struct task_count_head task;
	uint64_t parts[TIME_PARTS];
};

struct proc_time {
	struct time_provider provider;
	struct thread_watch watch;
	struct proc_time **for_regions;
	struct time_ledger *ledger;
	struct error no_engine;
	const char *obstacle; /* or NULL */
	bool open, stopped;
	VEC(struct task_time) unsent;
	bool backed_up; /* the queue had no room for those */
	bool whole_run; /* of a launched command, with nothing gated */
	uint64_t running_ns, unknown_ns, late_ns;
	uint64_t command_cpu_ns; /* with that of its children, once it has exited */
	/* Of the markers that have no slot: */
	bool has_acks;
	bool shares_acks;  /* two have waited at once, so one may go on with another's ack */
	pid_t last_marker; /* the thread that sent it, until markers are awaited again */
	uint64_t cut_ns, noted_ns;
	char note[EVENT_NOTE_SIZE];
};

static void write_note(const struct proc_time *time, char *note, size_t size)
{
	const struct thread_watch *watch = &time->watch;

	text_format(note, size, "BPF would add each wait's cause, site and waker%s, but %s",
		    time->for_regions ? ", and the causes of counts" : "", time->no_engine.cause);
	if (watch->target.matched_once)
		text_append(note, size, ". Only the processes that matched at the start count");
	if (time->unknown_ns)
		text_append(note, size,
			    ". %s of 'other' could not be split, as just before an exit",
			    number_duration(time->unknown_ns).text);
	if (time->late_ns)
		text_append(note, size, ". %s of 'blocked' was runnable",
			    number_duration(time->late_ns).text);
	if (time->for_regions)
		text_append(note, size, ". Waiting for a marker's answer is %s'other'",
			    watch->has_records ? "" : "partly ");
	if (time->shares_acks)
		text_append(
			note, size,
			". So is all time since threads shared an ack pipe: rebuild with this evtop.h");
	else if (time->whole_run &&
		 time->command_cpu_ns > time->running_ns + time->running_ns / 50 + ROUND_PERIOD_NS)
		text_append(note, size, ". 'running' misses %s that threads used unseen",
			    number_duration(time->command_cpu_ns - time->running_ns).text);
	else if (!watch->has_records || watch->switches.ring_set.lost)
		text_append(note, size, ". Short-lived threads may be missing");
}

static void tell_note(struct proc_time *time, enum queue_priority priority)
{
	const struct stream *stream = time->ledger->stream;
	struct record_timing record = {
		{ .type = RECORD_TIMING, TIMING_PARTS_ONLY, stream_now(stream) }, ""
	};

	if (priority == QUEUE_DROPPABLE && record.head.time_ns - time->noted_ns < NOTE_PERIOD_NS)
		return;
	time->noted_ns = record.head.time_ns;
	write_note(time, record.note, sizeof(record.note));
	if (!text_equal(record.note, time->note) &&
	    stream_put(stream, priority, &record.head, sizeof(record), NULL, 0))
		TEXT_COPY(time->note, record.note);
}

static void list_task(struct proc_time *time, struct watched_thread *thread)
{
	struct task_time task = { .task = thread->task };
	uint64_t untold = 0;

	for (size_t part = 0; part < TIME_PARTS; part++) {
		untold += task.parts[part] = thread->total[part] - thread->told[part];
		thread->told[part] = thread->total[part];
	}
	if (untold || (thread->task.exited && thread->is_counted))
		*VEC_PUSH(time->unsent) = task;
}

static void tell_tasks(struct proc_time *time, enum queue_priority priority)
{
	const struct stream *stream = time->ledger->stream;
	struct {
		struct record head;
		uint64_t events, ids[TIME_PARTS];
	} record = { { .type = RECORD_TASK_COUNTS, .time_ns = stream_now(stream) },
		     TIME_PARTS,
		     { 0 } };

	for (size_t part = 0; part < TIME_PARTS; part++)
		record.ids[part] = MEASURE_OF_TIME(part);
	/* While the queue is full, the threads that live keep their time. */
	for (struct watched_thread *thread = time->watch.by_tid;
	     thread && (!time->backed_up || priority == QUEUE_ESSENTIAL); thread = thread->hh.next)
		list_task(time, thread);
	time->backed_up = time->unsent.len &&
			  !stream_put(stream, priority, &record.head, sizeof(record),
				      time->unsent.at, time->unsent.len * sizeof(*time->unsent.at));
	if (!time->backed_up)
		time->unsent.len = 0;
}

static void count_split(struct proc_time *time, struct watched_thread *thread)
{
	const struct thread_split *split = &thread->time.split;
	const bool is_new =
		!thread->is_counted || !text_equal(thread->counted_as, thread->task.comm);

	time_ledger_add_parts(time->ledger, thread->task.comm, split->parts, is_new);
	TEXT_COPY(thread->counted_as, thread->task.comm);
	thread->is_counted = true;
	for (size_t part = 0; part < TIME_PARTS; part++)
		thread->total[part] += split->parts[part];
	time->running_ns += split->parts[PART_RUNNING];
	time->unknown_ns += split->unknown_ns;
	time->late_ns += split->late_ns;
}

static void collect(void *context, struct watched_thread *thread)
{
	static const struct thread_split nothing;
	struct proc_time *time = context;

	/* With another's ack it runs ahead of its edges, and without its own it waits on. */
	if (time->shares_acks && thread->takes_acks) {
		uint64_t *parts = thread->time.split.parts;

		parts[PART_OTHER] +=
			parts[PART_RUNNING] + parts[PART_RUNNABLE] + parts[PART_BLOCKED];
		parts[PART_RUNNING] = parts[PART_RUNNABLE] = parts[PART_BLOCKED] = 0;
	}
	/* The threads that are kept are those in a region. */
	if (time->open && (!time->for_regions || thread->kept) &&
	    memcmp(&thread->time.split, &nothing, sizeof(nothing)) != 0)
		count_split(time, thread);
	thread->time.split = nothing;
	if (thread->task.exited)
		list_task(time, thread);
}

static void begin(struct time_provider *provider, struct time_ledger *ledger,
		  struct record_timing *record)
{
	struct proc_time *time = (struct proc_time *)provider;

	time->ledger = ledger;
	record->head.flags = time->obstacle ? TIMING_IMPOSSIBLE : TIMING_PARTS_ONLY;
	if (time->obstacle) {
		TEXT_FORMAT(record->note, "%s, and BPF cannot be used: %s", time->obstacle,
			    time->no_engine.cause);
		return;
	}
	write_note(time, time->note, sizeof(time->note));
	TEXT_COPY(record->note, time->note);
	if (time->for_regions)
		*time->for_regions = time;
}

static void on_ring(void *context, struct loop_entry *entry)
{
	(void)entry;
	thread_watch_drain(context, clock_now());
}

static void on_timer(void *context, struct loop_entry *timer)
{
	struct proc_time *time = context;
	const uint64_t period_ns =
		time->watch.target.best_effort ? OWN_ROUND_PERIOD_NS : ROUND_PERIOD_NS;
	const uint64_t before_ns = clock_thread_cpu();
	/* A look would take a thread whose marker is in the queue for one that is blocked. */
	const bool crowded = time->watch.queued_ns;
	const bool ended = !crowded && thread_watch_continue(&time->watch);
	const uint64_t rested_ns = clock_now() + (clock_thread_cpu() - before_ns) * REST_PER_WORK;
	const uint64_t due_ns = crowded ? clock_now() + period_ns
				: ended ? time->watch.round_ns + period_ns
					: 0;

	loop_schedule(timer, MAX(rested_ns, due_ns), 0);
	if (time->for_regions && !crowded)
		thread_watch_await_markers(&time->watch, false);
}

static void watch(struct time_provider *provider, struct loop *loop)
{
	struct proc_time *time = (struct proc_time *)provider;
	struct loop_entry *timer;

	if (time->obstacle)
		return;
	VEC_EACH(ring, time->watch.switches.ring_set.rings.each)
		loop_watch(loop, ring->fd, false, on_ring)->context = &time->watch;
	timer = loop_timer(loop, on_timer);
	timer->context = time;
	loop_schedule(timer, clock_now() + ROUND_PERIOD_NS, 0);
}

static void read_time(struct time_provider *provider, bool cut)
{
	struct proc_time *time = (struct proc_time *)provider;

	if (time->stopped)
		return;
	if (!cut) {
		tell_tasks(time, QUEUE_DROPPABLE);
		tell_note(time, QUEUE_DROPPABLE);
	} else if (provider->edge_ns != time->cut_ns) {
		time->cut_ns = provider->edge_ns;
		thread_watch_cut(&time->watch, true);
	}
}

/* Closing comes after a cut. */
static void move_gate(struct time_provider *provider, bool open)
{
	struct proc_time *time = (struct proc_time *)provider;

	/* A gate that starts open is opened before the command is released. */
	time->whole_run = open && !time->for_regions && time->watch.target.ids_kind == IDS_HELD &&
			  time->watch.target.inherit && !launch_running();
	if (open)
		thread_watch_cut(&time->watch, true);
	time->open = open;
}

static void see_exit(struct time_provider *provider, pid_t pid)
{
	struct proc_time *time = (struct proc_time *)provider;
	struct proc_stat stat;

	thread_watch_see_exit(&time->watch, pid);
	if (!procfs_stat(pid, 0, &stat))
		time->command_cpu_ns =
			stat.user_ns + stat.system_ns + stat.child_user_ns + stat.child_system_ns;
}

static void stop(struct time_provider *provider)
{
	struct proc_time *time = (struct proc_time *)provider;

	thread_watch_cut(&time->watch, false);
	tell_tasks(time, QUEUE_ESSENTIAL);
	tell_note(time, QUEUE_ESSENTIAL);
	time->open = false;
	time->stopped = true;
}

static void release(struct time_provider *provider)
{
	struct proc_time *time = (struct proc_time *)provider;

	thread_watch_close(&time->watch);
	VEC_FREE(time->unsent);
	free(time);
}

static const char *find_obstacle(const struct target *target)
{
	struct proc_turns own;

	if (target->ids_kind == IDS_CPUS)
		return "/proc does not split time by CPU or by cgroup";
	if (procfs_turns(getpid(), gettid(), &own) || !own.turns)
		return "this kernel has no /proc/PID/schedstat (CONFIG_SCHED_INFO)";
	return NULL;
}

struct time_provider *proc_time_new(const struct target *target, struct proc_time **for_regions)
{
	struct proc_time *time = alloc_array(1, sizeof(*time));

	time->provider = (struct time_provider){ .begin = begin,
						 .read = read_time,
						 .gate = move_gate,
						 .watch = watch,
						 .exited = see_exit,
						 .stop = stop,
						 .free = release };
	time->for_regions = for_regions;
	time->watch.collect = collect;
	time->watch.context = time;
	if (!engine_check(&time->no_engine))
		error_describe(&time->no_engine, "it does not serve this run%s",
			       target->ids_kind == IDS_CPUS ? ", as with -G" : "");
	if (!(time->obstacle = find_obstacle(target)))
		thread_watch_open(&time->watch, target);
	return &time->provider;
}

/* One that has exited in a region, or any once the run is over. */
static struct watched_thread *find_kept(const struct proc_time *time, pid_t tid)
{
	VEC_EACH(thread, time->watch.threads)
		if ((*thread)->kept && (*thread)->task.tid == tid)
			return *thread;
	return NULL;
}

void proc_time_take_marker(struct proc_time *time, pid_t tid, const struct marker_slot *slots,
			   const struct marker_slot *slot)
{
	time->watch.slots = slots;
	time->watch.slot = slot;
	if (slot)
		return;
	time->has_acks = true;
	time->shares_acks |= time->last_marker && time->last_marker != tid;
	time->last_marker = tid;
}

struct time_mark proc_time_mark(struct proc_time *time, pid_t tid, uint64_t time_ns, bool inside)
{
	struct time_mark mark = { .is_set = time, .time_ns = time_ns };
	struct watched_thread *thread;

	if (!time)
		return mark;
	thread = time->stopped ? NULL : thread_watch_find(&time->watch, tid);
	if (!thread && !(thread = find_kept(time, tid)))
		return mark;
	if (!time->stopped) {
		thread->takes_acks = !time->watch.slot;
		thread_watch_cut_at_marker(&time->watch, thread);
	}
	thread->kept = inside;
	mark.pid = thread->task.pid;
	mark.tid = tid;
	TEXT_COPY(mark.comm, thread->task.comm);
	memcpy(mark.parts, thread->total, sizeof(mark.parts));
	/* The look came a little after the edge. Only differences of marks matter, so it may wrap.
	 */
	if (time->open)
		mark.parts[thread->time.recorded || thread->task.exited || time->watch.slot ||
					   time->shares_acks
				   ? PART_OTHER
				   : PART_BLOCKED] -=
			thread->time.until_ns - (time->ledger->stream->start_ns + time_ns);
	return mark;
}

void proc_time_answer_marker(struct proc_time *time, pid_t tid)
{
	thread_watch_answer_marker(&time->watch, tid);
}

void proc_time_await_markers(struct proc_time *time, bool queued)
{
	time->last_marker = 0;
	if (time->has_acks)
		thread_watch_await_markers(&time->watch, queued);
}

/* A part that the edges have made negative is made up for by the others. */
static void subtract_marks(const struct time_mark *from, const struct time_mark *to,
			   uint64_t parts[TIME_PARTS])
{
	uint64_t debt = 0;

	for (size_t part = 0; part < TIME_PARTS; part++) {
		const int64_t ns = (int64_t)(to->parts[part] - from->parts[part]);

		parts[part] = (uint64_t)MAX(ns, 0);
		debt += (uint64_t)MAX(-ns, 0);
	}
	for (size_t part = TIME_PARTS; part--;) {
		const uint64_t paid = MIN(debt, parts[part]);

		parts[part] -= paid;
		debt -= paid;
	}
}

void proc_time_add_region(struct proc_time *time, const char *name, uint64_t start_ns,
			  uint16_t flags, const struct time_mark *from, const struct time_mark *to)
{
	struct record_time record = {
		.head.flags = flags,
		.of = { TIME_OF_WINDOW, WINDOW_REGION, .start_ns = start_ns, .tid = from->tid },
	};

	if (!from->is_set)
		return;
	TEXT_COPY(record.of.name, name);
	TEXT_COPY(record.of.comm, to->comm);
	if (from->tid && to->tid) {
		subtract_marks(from, to, record.parts);
	} else {
		record.parts[PART_OTHER] = to->time_ns - from->time_ns;
		time->unknown_ns += record.parts[PART_OTHER];
	}
	time_ledger_add_instance(time->ledger, &record, NULL, 0);
}
