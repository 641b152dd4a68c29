/*
 * A thread that is born during the attach has inherited its parent's counters, or some, or none,
 * and /proc tells neither that nor who its parent is. Opening it may count it twice; skipping it
 * may miss it. So a thread that may be spawning gets two witnesses, one opened before its counters
 * and one after. They are inherited like the counters, and report whoever runs with them:
 *
 *   seen by both          it has every counter
 *   seen by neither       it has none, and gets its own
 *   seen by the first     it has some: its ancestor is closed, which strips it, and opened again
 *
 * Witnesses cost a descriptor per CPU, so threads start without. One that has not run cannot have
 * spawned, and never needs them.
 */
#include "kernel/perf/attach.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "kernel/host/access.h"
#include "kernel/host/cpu.h"
#include "kernel/host/procfs.h"
#include "kernel/perf/perf.h"

#define SETTLE_LIMIT_NS (5 * NS_PER_S)
#define PAUSE_NS NS_PER_MS

enum witness {
	WITNESS_FIRST = 1,
	WITNESS_LAST = 2,
};

struct thread {
	UT_hash_handle hh;
	pid_t tid;
	/*
	 * Not inherited. It tells whether the thread has run, and keeps the kernel from swapping
	 * the thread's perf context with its child's, after which no member could join a group.
	 */
	int anchor;
	bool ran;    /* while it had the anchor */
	bool opened; /* false for one that could not be: a zombie, or another user's */
	bool witnessed;
	uint64_t first_witness_id; /* the highest id of the first witness, which has one on each CPU
				    */
	id_set seen[2];            /* by the first witness, and by the last */
};

struct attacher {
	const struct target *target;
	const struct attach_client *client;
	struct thread *threads;
	VEC(struct thread *) witnessed;
	struct ring_set witnesses;
	bool evidence_lost;
	size_t listed;
	struct error *error;
};

static void note_sighting(struct attacher *attacher, const struct perf_event_header *header)
{
	const struct ring_set_writer *witness = ring_set_writer_of(&attacher->witnesses, header);
	const struct {
		struct perf_event_header header;
		int32_t pid, tid;
	} *record = (const void *)header;
	struct thread *thread = NULL;

	if (witness)
		HASH_FIND_INT(attacher->threads, &witness->place.tid, thread);
	if (thread)
		ids_add(&thread->seen[witness->id > thread->first_witness_id], record->tid);
}

static void gather_sightings(struct attacher *attacher)
{
	struct ring_set *set = &attacher->witnesses;

	ring_set_gather(set, UINT64_MAX);
	VEC_EACH(entry, set->records.entries) {
		attacher->evidence_lost |= entry->dropped != 0;
		if (ring_records_at(&set->records, entry)->type == PERF_RECORD_SWITCH)
			note_sighting(attacher, ring_records_at(&set->records, entry));
	}
	ring_records_forget(&set->records, set->records.entries.len);
}

static int open_witness(void *context, const struct ring *ring, pid_t tid)
{
	struct perf_event_attr attr = perf_dummy();

	attr.inherit = attr.context_switch = attr.sample_id_all = 1;
	attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID;
	return ring_set_add(context, NULL, attr, ring, tid);
}

static int add_first_witness(struct attacher *attacher, struct thread *thread)
{
	struct ring_set *set = &attacher->witnesses;
	const int code = ring_set_add_task(set, thread->tid);

	*VEC_PUSH(attacher->witnessed) = thread;
	thread->witnessed = true;
	if (set->writers.len)
		thread->first_witness_id = set->writers.at[set->writers.len - 1].id;
	return code;
}

static void close_witnesses(struct attacher *attacher, struct thread *thread)
{
	for (size_t i = attacher->witnessed.len; i-- > 0;)
		if (attacher->witnessed.at[i] == thread)
			attacher->witnessed.at[i] =
				attacher->witnessed.at[--attacher->witnessed.len];
	if (thread->witnessed)
		ring_set_remove_task(&attacher->witnesses, thread->tid);
	thread->witnessed = false;
	VEC_FREE(thread->seen[0]);
	VEC_FREE(thread->seen[1]);
	file_close(&thread->anchor);
}

static void close_thread(struct attacher *attacher, struct thread *thread)
{
	if (thread->opened)
		attacher->client->close(attacher->client->context, thread->tid);
	thread->opened = false;
	close_witnesses(attacher, thread);
}

static bool anchor_has_run(const struct thread *thread)
{
	struct {
		uint64_t value, running_ns;
	} reading;

	return read(thread->anchor, &reading, sizeof(reading)) < 0 || reading.running_ns;
}

static int open_counters(struct attacher *attacher, struct thread *thread, bool witnessed)
{
	struct perf_event_attr attr = perf_dummy();
	int code;

	attr.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
	thread->anchor = perf_open(&attr, (struct perf_place){ thread->tid, -1 }, -1);
	if (thread->anchor < 0)
		return thread->anchor;
	if (witnessed && (code = add_first_witness(attacher, thread)))
		return code;
	if ((code = attacher->client->open(attacher->client->context, thread->tid)))
		return code;
	thread->opened = true;
	if (witnessed)
		return ring_set_add_task(&attacher->witnesses, thread->tid);
	if (attacher->client->has_run) {
		thread->ran = anchor_has_run(thread);
		file_close(&thread->anchor);
	}
	return 0;
}

/* Opens the thread afresh. Its exit is no error. */
static int open_thread(struct attacher *attacher, struct thread *thread, bool witnessed)
{
	int code = 0;

	if (witnessed && !attacher->witnesses.rings.each.len) {
		id_set cpus = cpu_online();

		code = ring_set_open(&attacher->witnesses, &cpus,
				     ring_set_usual_bytes(cpus.len) / 2, attacher->error);
		VEC_FREE(cpus);
		if (code)
			return code;
	}
	close_thread(attacher, thread);
	code = open_counters(attacher, thread, witnessed);
	gather_sightings(attacher);
	if (!code)
		return 0;
	close_thread(attacher, thread);
	if (code == -EMFILE)
		return access_explain_files(
			attacher->listed * (attacher->client->files + !attacher->client->has_run) +
				(attacher->witnessed.len + 1) * 2 *
					attacher->witnesses.rings.each.len,
			attacher->listed, "thread", attacher->error);
	if (code == -ESRCH || !procfs_is_running(thread->tid) ||
	    (attacher->target->best_effort && code == -EACCES))
		return 0;
	return access_explain_task(thread->tid, -code, attacher->error);
}

static int add_thread(struct attacher *attacher, pid_t tid, bool witnessed)
{
	struct thread *thread = alloc_array(1, sizeof(*thread));

	thread->tid = tid;
	thread->anchor = -1;
	HASH_ADD_INT(attacher->threads, tid, thread);
	return open_thread(attacher, thread, witnessed);
}

/* The target's threads that have no counters of their own. */
static id_set list_unopened(struct attacher *attacher)
{
	id_set ids = attacher->target->ids, tids = { 0 }, unopened = { 0 };
	const struct thread *known;

	VEC_UNSHARE(ids);
	if (attacher->target->named_ns)
		procfs_keep_born_by(&ids, attacher->target->named_ns);
	if (attacher->target->ids_kind == IDS_TREE)
		procfs_descendants(&ids);
	VEC_EACH(id, ids) {
		if (attacher->target->ids_kind == IDS_THREADS)
			ids_add(&tids, *id);
		else
			procfs_threads(*id, &tids);
	}
	VEC_EACH(tid, tids) {
		HASH_FIND_INT(attacher->threads, tid, known);
		if (!known)
			ids_add(&unopened, *tid);
	}
	attacher->listed = tids.len;
	VEC_FREE(ids);
	VEC_FREE(tids);
	return unopened;
}

static bool has_run_unwitnessed(const struct attach_client *client, const struct thread *thread)
{
	if (!thread->opened || thread->witnessed)
		return false;
	return client->has_run ? thread->ran || client->has_run(client->context, thread->tid)
			       : anchor_has_run(thread);
}

static unsigned sightings(const struct attacher *attacher, pid_t tid, struct thread **ancestor)
{
	VEC_EACH(thread, attacher->witnessed) {
		const unsigned seen = (ids_contain(&(*thread)->seen[0], tid) ? WITNESS_FIRST : 0) |
				      (ids_contain(&(*thread)->seen[1], tid) ? WITNESS_LAST : 0);

		*ancestor = *thread;
		if (seen)
			return seen;
	}
	return 0;
}

/* Whether witnesses would have seen it by now, had it any. */
static bool has_run(pid_t tid)
{
	struct task_sample sample;

	return !procfs_sample(tid, tid, &sample) &&
	       (sample.figures[TASK_CPU_NS] || sample.figures[TASK_VOLUNTARY] ||
		sample.figures[TASK_PREEMPTED]);
}

/* Reopens the threads whose children cannot be judged. Returns how many, or -errno. */
static int reopen_doubtful(struct attacher *attacher)
{
	const bool lost = attacher->evidence_lost;
	int reopened = 0;

	attacher->evidence_lost = false;
	for (struct thread *thread = attacher->threads; thread; thread = thread->hh.next)
		if (has_run_unwitnessed(attacher->client, thread) || (lost && thread->witnessed)) {
			const int code = open_thread(attacher, thread, true);

			if (code)
				return code;
			reopened++;
		}
	return reopened;
}

/*
 * Acts on the evidence about one unopened thread. Returns 1 if it is not known to be covered, or
 * -errno.
 */
static int judge(struct attacher *attacher, pid_t tid, bool *stale)
{
	struct thread *ancestor;
	int code;

	if (sightings(attacher, tid, &ancestor) & WITNESS_LAST)
		return 0;
	if (!has_run(tid))
		return 1;
	gather_sightings(attacher);
	const unsigned seen = sightings(attacher, tid, &ancestor);

	if (seen & WITNESS_LAST)
		return 0;
	*stale = attacher->evidence_lost;
	if (*stale)
		return 1;
	code = seen ? open_thread(attacher, ancestor, true) : add_thread(attacher, tid, true);
	return code ? code : 1;
}

/* Returns how many threads were not yet known to be covered, or -errno. */
static int settle_round(struct attacher *attacher)
{
	id_set unopened = list_unopened(attacher);
	int unsettled = unopened.len ? reopen_doubtful(attacher) : 0;
	bool stale = unsettled != 0;

	/* Gives the newest time to run, and the short-lived time to go away. */
	if (unopened.len)
		clock_sleep(PAUSE_NS);
	gather_sightings(attacher);
	for (size_t i = 0; i < unopened.len && !stale && unsettled >= 0; i++) {
		const int verdict = judge(attacher, unopened.at[i], &stale);

		/* One that is gone matters no more, but it may have left a child for the next
		 * round. */
		unsettled = verdict < 0 ? verdict : unsettled + verdict;
	}
	VEC_FREE(unopened);
	return unsettled;
}

static int settle(struct attacher *attacher, bool *settled)
{
	const uint64_t deadline = clock_now() + SETTLE_LIMIT_NS;

	/* The second clean round catches a child that was half made during the first. */
	for (int clean = 0; clean < 2;) {
		const int unsettled = settle_round(attacher);

		if (unsettled < 0)
			return unsettled;
		clean = unsettled ? 0 : clean + 1;
		if (clean == 1)
			clock_sleep(PAUSE_NS);
		if (unsettled && clock_now() > deadline) {
			*settled = false;
			break;
		}
	}
	return 0;
}

int attach(const struct target *target, const struct attach_client *client, bool *settled,
	   struct error *error)
{
	struct attacher attacher = { .target = target, .client = client, .error = error };
	id_set first = list_unopened(&attacher);
	struct thread *thread;
	int code = 0;

	attacher.witnesses.opener = open_witness;
	attacher.witnesses.context = &attacher.witnesses;
	*settled = true;
	for (size_t i = 0; i < first.len && !code; i++)
		code = add_thread(&attacher, first.at[i], false);
	VEC_FREE(first);
	if (!code && target->inherit && target->ids_kind != IDS_THREADS)
		code = settle(&attacher, settled);
	thread = attacher.threads;
	HASH_CLEAR(hh, attacher.threads);
	while (thread) {
		struct thread *next = thread->hh.next;

		close_witnesses(&attacher, thread);
		free(thread);
		thread = next;
	}
	VEC_FREE(attacher.witnessed);
	ring_set_close(&attacher.witnesses, false);
	return code;
}

static int add_to_ring_set(void *set, pid_t tid)
{
	return ring_set_add_task(set, tid);
}

static void remove_from_ring_set(void *set, pid_t tid)
{
	ring_set_remove_task(set, tid);
}

int attach_ring_set(const struct target *target, struct ring_set *set, size_t writers,
		    bool *settled, struct error *error)
{
	const struct attach_client client = { .context = set,
					      .open = add_to_ring_set,
					      .close = remove_from_ring_set,
					      .files = writers * set->rings.each.len };

	return attach(target, &client, settled, error);
}
