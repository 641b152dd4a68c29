/* Reads what each task has counted, and turns that into totals and records. */
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "kernel/engine/engine_private.h"
#include "kernel/host/process_match.h"
#include "kernel/host/thread_scan.h"

#define HEAD_WORDS (sizeof(struct task_count_head) / sizeof(uint64_t))

/* The lanes of time are told from when the ledger is there. */
static size_t told_lanes(const struct engine *engine)
{
	return engine->ledger ? engine->config.lanes : engine->config.event_lanes;
}

static bool is_used(const struct engine *engine, size_t lane)
{
	return engine->lane_events[lane] != LANE_UNUSED;
}

static void start_task_counts(struct engine *engine)
{
	engine->words.len = 0;
	for (size_t lane = 0; lane < told_lanes(engine); lane++)
		if (is_used(engine, lane))
			*VEC_PUSH(engine->words) = engine->lane_events[lane];
	if (engine->tells_queued)
		*VEC_PUSH(engine->words) = MEASURE_OF_QUEUED;
}

static bool tell_task_counts(struct engine *engine)
{
	struct record_task_counts record = { { .type = RECORD_TASK_COUNTS,
					       .time_ns = stream_now(engine->stream) },
					     engine->tells_queued };
	const bool is_first = !engine->has_told_lanes;

	for (size_t lane = 0; lane < told_lanes(engine); lane++)
		record.events += is_used(engine, lane);
	engine->has_told_lanes = true;
	/* The first is sent even if it has no thread, to say which events have task counts. */
	return (!is_first && engine->words.len == record.events) ||
	       stream_put(engine->stream, engine->finished ? QUEUE_ESSENTIAL : QUEUE_DROPPABLE,
			  &record.head, sizeof(record), engine->words.at,
			  engine->words.len * sizeof(uint64_t));
}

static void add_task_count(struct engine *engine, const struct task_count_head *head,
			   const uint64_t *values, uint64_t queued_ns)
{
	const size_t at = engine->words.len;

	VEC_RESIZE(engine->words, at + HEAD_WORDS);
	memcpy(&engine->words.at[at], head, sizeof(*head));
	for (size_t lane = 0; lane < told_lanes(engine); lane++)
		if (is_used(engine, lane))
			*VEC_PUSH(engine->words) = values[lane];
	if (engine->tells_queued)
		*VEC_PUSH(engine->words) = queued_ns;
}

/* The processes in which a thread other than the first is about to get its first task count. */
static id_set find_new_multithreaded(const struct engine *engine)
{
	id_set pids = { 0 };

	for (size_t slot = 0; slot < engine->known.len && engine->task_counts; slot++) {
		const struct engine_task *task = engine_at(&engine->tasks, slot);

		if (engine->known.at[slot].told || task->tid == task->pid)
			continue;
		for (size_t lane = 0; lane < told_lanes(engine); lane++)
			if (__atomic_load_n(&task->lanes[lane].published, __ATOMIC_RELAXED))
				ids_add(&pids, task->pid);
	}
	return pids;
}

/* A task that was listed from /proc must keep the birth that it was given there. */
static uint64_t told_birth(const struct engine *engine, uint64_t birth_ns)
{
	return birth_ns <= engine->listed_ns ? procfs_round_birth(birth_ns) : birth_ns;
}

static struct task_count_head head_of(const struct engine *engine, const struct engine_task *task,
				      int32_t tid, bool exited)
{
	struct task_count_head head = { .pid = task->pid, .tid = tid, .exited = exited };

	head.process_birth_ns = told_birth(engine, task->process_birth_ns);
	head.birth_ns =
		tid == task->pid ? head.process_birth_ns : told_birth(engine, task->birth_ns);
	return head;
}

/* Fills in what the task has counted since it was last read. Returns false if that is nothing. */
static bool take_steps(struct engine *engine, uint32_t slot, bool former, uint64_t *steps)
{
	const struct engine_task *task = engine_at(&engine->tasks, slot);
	uint64_t *values = &engine->known_values.at[(size_t)slot * engine->config.lanes];
	const struct known_task *known = &engine->known.at[slot];
	uint64_t changed = 0;

	for (size_t lane = 0; lane < engine->config.lanes; lane++) {
		const struct lane *counts = &task->lanes[lane];
		const bool is_time = lane >= engine->config.event_lanes;
		uint64_t value = __atomic_load_n(former ? &counts->former : &counts->published,
						 __ATOMIC_RELAXED);

		if (is_time && !former)
			value = MAX(value, known->waited_ns[lane - engine->config.event_lanes]);
		steps[lane] = value > values[lane] ? value - values[lane] : 0;
		values[lane] += steps[lane];
		if (is_time ? !engine->ledger || !task->tid : !is_used(engine, lane))
			steps[lane] = 0;
		engine->totals[lane] += steps[lane];
		changed |= steps[lane];
	}
	if (engine->ledger)
		engine_add_time(engine, slot, former ? task->former_comm : task->comm,
				steps + engine->config.event_lanes);
	return changed;
}

/* Ends the row that a thread had until its exec made it the first of its process. */
static void read_former_thread(struct engine *engine, uint32_t slot)
{
	const struct engine_task *task = engine_at(&engine->tasks, slot);
	struct task_count_head head = head_of(engine, task, task->former_tid, true);
	uint64_t steps[ENGINE_LANES];

	take_steps(engine, slot, true, steps);
	TEXT_COPY(head.comm, task->former_comm);
	if (engine->task_counts)
		add_task_count(engine, &head, steps, 0);
	engine->known.at[slot].took_over = true;
}

/* Whether the task gets a record even if it has counted nothing since its last. */
static bool must_be_told(const struct engine *engine, uint32_t slot, int32_t tid,
			 const id_set *multithreaded)
{
	const struct engine_task *task = engine_at(&engine->tasks, slot);
	const struct known_task *last = &engine->known.at[slot];

	if (last->told)
		return engine->lists_all && !text_equal(last->told_comm, task->comm);
	/* A process has the name and the exit of its first thread. */
	return tid == task->pid &&
	       (ids_contain(multithreaded, tid) || (engine->lists_all && task->cpu_ns));
}

/* `tid` is the task's, as it was when the sweep came to it. */
static void read_task(struct engine *engine, uint32_t slot, int32_t tid,
		      const id_set *multithreaded, uint64_t *remainder)
{
	const struct engine_task *task = engine_at(&engine->tasks, slot);
	struct known_task *last = &engine->known.at[slot];
	const bool dead = last->was_dead;
	const uint32_t version = __atomic_load_n(&task->version, __ATOMIC_ACQUIRE);
	uint64_t steps[ENGINE_LANES] = { 0 };
	const bool needed = must_be_told(engine, slot, tid, multithreaded);

	if (!dead && version == last->version && !needed && !last->has_waited)
		return;
	last->version = version;
	last->has_waited = false;
	const bool changed = take_steps(engine, slot, false, steps);

	for (size_t lane = 0; lane < engine->config.lanes && !tid; lane++)
		remainder[lane] += steps[lane];
	if (engine->task_counts && tid && (changed || needed || (last->told && dead))) {
		struct task_count_head head = head_of(engine, task, tid, dead && !task->unmatched);
		const uint64_t queued_ns = __atomic_load_n(&task->queued_ns, __ATOMIC_RELAXED);

		TEXT_COPY(head.comm, task->comm);
		add_task_count(engine, &head, steps, queued_ns - last->queued_ns);
		last->queued_ns = queued_ns;
		TEXT_COPY(last->told_comm, head.comm);
		last->told = true;
	}
	if (dead) {
		engine->exited_tasks += !task->calibration_row;
		engine->exited_cpu_ns += task->calibration_row ? 0 : task->cpu_ns;
		for (size_t lane = 0; lane < engine->config.event_lanes; lane++)
			engine->exited_totals[lane] +=
				task->calibration_row ? 0 : task->lanes[lane].total;
		*last = (struct known_task){ 0 };
		memset(&engine->known_values.at[(size_t)slot * engine->config.lanes], 0,
		       engine->config.lanes * sizeof(*engine->known_values.at));
		engine_release_slot(engine, slot);
	}
}

struct successor {
	uint64_t birth_ns;
	uint32_t slot;
};

static int compare_births(const void *first, const void *second)
{
	const struct successor *a = first, *b = second;

	return (a->birth_ns > b->birth_ns) - (a->birth_ns < b->birth_ns);
}

/* A thread that has taken over its process is told after the one whose row it continues. */
static void read_tasks(struct engine *engine, uint64_t *remainder)
{
	id_set multithreaded = find_new_multithreaded(engine);
	VEC(struct successor) successors = { 0 };

	for (uint32_t slot = 0; slot < engine->known.len; slot++) {
		const struct engine_task *task = engine_at(&engine->tasks, slot);

		if (__atomic_load_n(&task->state, __ATOMIC_ACQUIRE) == SLOT_FREE)
			continue;
		const int32_t tid = __atomic_load_n(&task->tid, __ATOMIC_ACQUIRE);

		if (__atomic_load_n(&task->former_tid, __ATOMIC_ACQUIRE))
			*VEC_PUSH(successors) = (struct successor){ task->birth_ns, slot };
		else
			read_task(engine, slot, tid, &multithreaded, remainder);
	}
	VEC_SORT(successors, compare_births);
	VEC_EACH(successor, successors) {
		const struct engine_task *task = engine_at(&engine->tasks, successor->slot);

		if (!engine->known.at[successor->slot].took_over)
			read_former_thread(engine, successor->slot);
		read_task(engine, successor->slot, task->pid, &multithreaded, remainder);
	}
	VEC_FREE(successors);
	VEC_FREE(multithreaded);
}

/* A slot is freed only after its waits have been taken, since they name their task by it. */
static void find_dead_and_gather(struct engine *engine)
{
	for (size_t slot = 0; slot < engine->known.len; slot++) {
		const struct engine_task *task = engine_at(&engine->tasks, slot);

		engine->known.at[slot].was_dead =
			__atomic_load_n(&task->state, __ATOMIC_ACQUIRE) == SLOT_DEAD;
	}
	if (!engine_gather_waits(engine))
		VEC_EACH(known, engine->known)
			known->was_dead = false;
}

void engine_sweep(struct engine *engine)
{
	const volatile struct engine_state *state = engine_state(engine);
	const uint32_t lanes = engine->config.lanes;
	uint64_t remainder[ENGINE_LANES], owed[ENGINE_LANES], any = 0;

	memcpy(remainder, engine->untold, sizeof(remainder));
	engine_judge_counters(engine);
	engine_rematch_sleepers(engine);
	const uint32_t used = __atomic_load_n(&state->used, __ATOMIC_RELAXED);

	VEC_RESIZE(engine->known, MIN(used, engine->tasks.count));
	find_dead_and_gather(engine);
	VEC_RESIZE(engine->known_values, engine->known.len * lanes + 1); /* never NULL */
	start_task_counts(engine);
	for (size_t lane = 0; lane < lanes; lane++)
		owed[lane] = engine->untold[lane] - engine->totals[lane];
	read_tasks(engine, remainder);
	if (!engine->task_counts)
		return;
	for (size_t lane = 0; lane < lanes; lane++)
		any |= remainder[lane];
	if (any)
		add_task_count(engine, &(struct task_count_head){ 0 }, remainder, 0);
	const bool told = tell_task_counts(engine);

	for (size_t lane = 0; lane < lanes; lane++)
		engine->untold[lane] = told ? 0 : owed[lane] + engine->totals[lane];
}

void engine_read(struct engine *engine)
{
	if (engine->open)
		engine_flush(engine, true);
	engine_sweep(engine);
}

void engine_tell_threads(struct engine *engine, const struct target *target)
{
	const uint64_t nothing[ENGINE_LANES] = { 0 };
	struct thread_scan scan = { 0 };
	id_set pids = { 0 };

	thread_scan_processes_of(&target->ids, &pids);
	process_match_keep(&pids, &target->match);
	thread_scan_take(&scan, &pids, target->ids_kind == IDS_THREADS ? &target->ids : NULL);
	engine->listed_ns = clock_since_boot();
	start_task_counts(engine);
	VEC_EACH(thread, scan.threads) {
		struct task_count_head head = { .pid = thread->sample.pid,
						.tid = thread->sample.tid,
						.birth_ns = thread->sample.birth_ns,
						.process_birth_ns =
							thread->sample.process_birth_ns };

		TEXT_COPY(head.comm, thread->sample.comm);
		add_task_count(engine, &head, nothing, 0);
	}
	tell_task_counts(engine);
	VEC_FREE(scan.threads);
	VEC_FREE(pids);
}

void engine_losses(const struct engine *engine, struct losses *lost)
{
	const volatile struct engine_state *state = engine_state(engine);
	uint64_t tasks = engine->exited_tasks + state->lost_tasks;

	lost->all_cpu_ns += engine->exited_cpu_ns;
	for (size_t slot = 0; slot < engine->known.len; slot++) {
		const volatile struct engine_task *task = engine_at(&engine->tasks, slot);

		lost->all_cpu_ns += task->cpu_ns;
		tasks += task->state != SLOT_FREE;
	}
	/* Otherwise a task that found no room is tried again, and counted, at each switch. */
	if (engine->config.follow == FOLLOW_HELD)
		lost->all_tasks += tasks;
	lost->unassigned_ns += state->unassigned_ns;
	lost->stretches += state->lost_stretches;
	lost->edges += state->lost_edges + engine->skipped_runs;
	lost->tasks += state->lost_tasks;
	lost->process_notes += state->lost_notes;
	lost->foreign_calls += state->foreign_calls;
}
