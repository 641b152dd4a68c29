#include "capture/count/proc_time.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "capture/count/thread_watch.h"
#include "kernel/engine/engine.h"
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
	uint64_t unknown_ns, late_ns;
	uint64_t noted_ns;
	char note[EVENT_NOTE_SIZE];
};

static void write_note(const struct proc_time *time, char *note, size_t size)
{
	const struct thread_watch *watch = &time->watch;

	text_format(note, size,
		    "BPF would add what each wait was for, where, and who ended it%s, but %s",
		    time->for_regions ? ", and the causes of counts in regions" : "",
		    time->no_engine.cause);
	if (time->unknown_ns)
		text_append(note, size,
			    ". %s of 'other' is time that /proc did not show, as before an exit",
			    number_duration(time->unknown_ns).text);
	if (time->late_ns)
		text_append(note, size, ". %s of 'blocked' was runnable",
			    number_duration(time->late_ns).text);
	if (watch->has_records && time->for_regions)
		text_append(note, size, ". Waiting for a marker's answer is 'other'");
	else if (time->for_regions)
		text_append(note, size, ". Regions include their markers' waits");
	if (!watch->has_records || watch->switches.ring_set.lost)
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
	time->unknown_ns += split->unknown_ns;
	time->late_ns += split->late_ns;
}

static void collect(void *context, struct watched_thread *thread)
{
	static const struct thread_split nothing;
	struct proc_time *time = context;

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
	thread_watch_drain(context);
	(void)entry;
}

static void on_timer(void *context, struct loop_entry *timer)
{
	struct proc_time *time = context;
	const uint64_t period_ns =
		time->watch.target.best_effort ? OWN_ROUND_PERIOD_NS : ROUND_PERIOD_NS;
	const uint64_t before_ns = clock_thread_cpu();
	const bool ended = thread_watch_continue(&time->watch);
	const uint64_t rested_ns = clock_now() + (clock_thread_cpu() - before_ns) * REST_PER_WORK;

	loop_schedule(timer, MAX(rested_ns, ended ? time->watch.round_ns + period_ns : 0), 0);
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
	if (cut) {
		thread_watch_cut(&time->watch, true);
		return;
	}
	tell_tasks(time, QUEUE_DROPPABLE);
	tell_note(time, QUEUE_DROPPABLE);
}

/* Closing comes after a cut. */
static void move_gate(struct time_provider *provider, bool open)
{
	struct proc_time *time = (struct proc_time *)provider;

	if (open)
		thread_watch_cut(&time->watch, true);
	time->open = open;
}

static void see_exit(struct time_provider *provider, pid_t pid)
{
	thread_watch_see_exit(&((struct proc_time *)provider)->watch, pid);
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
		error_describe(&time->no_engine, "it cannot serve this run");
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

struct time_mark proc_time_mark(struct proc_time *time, pid_t tid, uint64_t time_ns, bool inside)
{
	struct time_mark mark = { 0 };
	struct watched_thread *thread;

	if (!time)
		return mark;
	thread = time->stopped ? find_kept(time, tid) : thread_watch_find(&time->watch, tid);
	if (!thread)
		return mark;
	if (!time->stopped)
		thread_watch_cut_at_marker(&time->watch, thread);
	thread->kept = inside;
	mark.pid = thread->task.pid;
	mark.tid = tid;
	TEXT_COPY(mark.comm, thread->task.comm);
	memcpy(mark.parts, thread->total, sizeof(mark.parts));
	/* The look came a little after the edge. Only differences of marks matter, so it may wrap.
	 */
	if (time->open)
		mark.parts[thread->time.recorded ? PART_OTHER : PART_BLOCKED] -=
			thread->time.until_ns - (time->ledger->stream->start_ns + time_ns);
	return mark;
}

void proc_time_add_region(struct proc_time *time, const char *name, uint64_t start_ns,
			  uint16_t flags, const struct time_mark *from, const struct time_mark *to)
{
	struct record_time record = {
		.head.flags = flags,
		.of = { TIME_OF_WINDOW, WINDOW_REGION, .start_ns = start_ns, .tid = from->tid },
	};
	uint64_t debt = 0;

	TEXT_COPY(record.of.name, name);
	TEXT_COPY(record.of.comm, to->comm);
	for (size_t part = 0; part < TIME_PARTS; part++) {
		const int64_t ns = (int64_t)(to->parts[part] - from->parts[part]);

		record.parts[part] = (uint64_t)MAX(ns, 0);
		debt += (uint64_t)MAX(-ns, 0);
	}
	for (size_t part = TIME_PARTS; part--;) {
		const uint64_t paid = MIN(debt, record.parts[part]);

		record.parts[part] -= paid;
		debt -= paid;
	}
	time_ledger_add_instance(time->ledger, &record, NULL, 0);
}
