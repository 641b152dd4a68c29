#include "kernel/engine/engine_reader.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "kernel/host/thread_scan.h"

#define HEAD_WORDS (sizeof(struct task_count_head) / sizeof(uint64_t))

static void start_task_counts(struct engine_reader *reader)
{
	reader->words.len = 0;
	for (size_t lane = 0; lane < reader->engine->config.lanes; lane++)
		*VEC_PUSH(reader->words) = reader->engine->lane_events[lane];
}

static bool tell_task_counts(struct engine_reader *reader)
{
	struct record_task_counts record = { { .type = RECORD_TASK_COUNTS,
					       .time_ns = stream_now(reader->stream) },
					     reader->engine->config.lanes };

	/* The first is sent even if it has no thread, to say which events have task counts. */
	return (reader->task_count_records++ && reader->words.len == record.events) ||
	       stream_put(reader->stream, reader->finished ? QUEUE_ESSENTIAL : QUEUE_DROPPABLE,
			  &record.head, sizeof(record), reader->words.at,
			  reader->words.len * sizeof(uint64_t));
}

static void add_task_count(struct engine_reader *reader, const struct task_count_head *head,
			   const uint64_t *values)
{
	const size_t at = reader->words.len, lanes = reader->engine->config.lanes;

	VEC_RESIZE(reader->words, at + HEAD_WORDS + lanes);
	memcpy(&reader->words.at[at], head, sizeof(*head));
	memcpy(&reader->words.at[at + HEAD_WORDS], values, lanes * sizeof(*values));
}

/* The processes in which a thread other than the first is about to get its first task count. */
static id_set find_new_teams(const struct engine_reader *reader)
{
	id_set pids = { 0 };

	for (size_t slot = 0; slot < reader->tasks.len && reader->task_counts; slot++) {
		const struct engine_task *task = engine_at(&reader->engine->tasks, slot);

		if (reader->tasks.at[slot].told || task->tid == task->pid)
			continue;
		for (size_t lane = 0; lane < reader->engine->config.lanes; lane++)
			if (__atomic_load_n(&task->lanes[lane].published, __ATOMIC_RELAXED))
				ids_add(&pids, task->pid);
	}
	return pids;
}

static void read_task(struct engine_reader *reader, uint32_t slot, const id_set *new_teams,
		      uint64_t *remainder)
{
	const struct engine *engine = reader->engine;
	const struct engine_task *task = engine_at(&engine->tasks, slot);
	struct known_task *last = &reader->tasks.at[slot];
	const uint32_t state = __atomic_load_n(&task->state, __ATOMIC_ACQUIRE);
	const uint32_t version = __atomic_load_n(&task->version, __ATOMIC_ACQUIRE);
	uint64_t steps[ENGINE_LANES], changed = 0;
	/* A process takes its name and its exit from its first thread, even if that counted
	 * nothing. */
	const bool needed =
		!last->told && task->tid == task->pid && ids_contain(new_teams, task->pid);

	if (state == SLOT_FREE || (state == SLOT_LIVE && version == last->version && !needed))
		return;
	last->version = version;
	for (size_t lane = 0; lane < engine->config.lanes; lane++) {
		const uint64_t value =
			__atomic_load_n(&task->lanes[lane].published, __ATOMIC_RELAXED);

		steps[lane] = value > last->values[lane] ? value - last->values[lane] : 0;
		last->values[lane] += steps[lane];
		reader->totals[lane] += steps[lane];
		remainder[lane] += task->tid ? 0 : steps[lane];
		changed |= steps[lane];
	}
	if (reader->task_counts && task->tid &&
	    (changed || needed || (last->told && state == SLOT_DEAD))) {
		struct task_count_head head = { task->pid, task->tid, state == SLOT_DEAD, "" };

		TEXT_COPY(head.comm, task->comm);
		add_task_count(reader, &head, steps);
		last->told = true;
	}
	if (state == SLOT_DEAD) {
		*last = (struct known_task){ 0 };
		engine_release_slot(engine, slot);
	}
}

void engine_reader_tasks(struct engine_reader *reader, bool flush)
{
	struct engine *engine = reader->engine;

	if (flush && engine->open)
		engine_flush(engine, true);
	const struct engine_state *state = engine_at(&engine->state, 0);
	const uint32_t used = __atomic_load_n(&state->used, __ATOMIC_RELAXED),
		       lanes = engine->config.lanes;
	uint64_t remainder[ENGINE_LANES], owed[ENGINE_LANES], any = 0;

	memcpy(remainder, reader->untold, sizeof(remainder));
	VEC_RESIZE(reader->tasks, MIN(used, engine->tasks.count));
	start_task_counts(reader);
	for (size_t lane = 0; lane < lanes; lane++)
		owed[lane] = reader->untold[lane] - reader->totals[lane];
	id_set new_teams = find_new_teams(reader);

	for (uint32_t slot = 0; slot < reader->tasks.len; slot++)
		read_task(reader, slot, &new_teams, remainder);
	VEC_FREE(new_teams);
	if (!reader->task_counts)
		return;
	for (size_t lane = 0; lane < lanes; lane++)
		any |= remainder[lane];
	if (any)
		add_task_count(reader, &(struct task_count_head){ 0 }, remainder);
	const bool told = tell_task_counts(reader);

	for (size_t lane = 0; lane < lanes; lane++)
		reader->untold[lane] = told ? 0 : owed[lane] + reader->totals[lane];
}

void engine_reader_introduce(struct engine_reader *reader, const struct target *target)
{
	const uint64_t nothing[ENGINE_LANES] = { 0 };
	struct thread_scan scan = { 0 };
	id_set pids = { 0 };

	thread_scan_processes_of(&target->ids, &pids);
	thread_scan_take(&scan, &pids, target->ids_kind == IDS_THREADS ? &target->ids : NULL);
	start_task_counts(reader);
	VEC_EACH(thread, scan.threads) {
		struct task_count_head head = { thread->sample.pid, thread->sample.tid, false, "" };

		TEXT_COPY(head.comm, thread->sample.comm);
		add_task_count(reader, &head, nothing);
	}
	tell_task_counts(reader);
	VEC_FREE(scan.threads);
	VEC_FREE(pids);
}

void engine_reader_losses(const struct engine_reader *reader, struct losses *lost)
{
	if (!reader->engine)
		return;
	const volatile struct engine_state *state = engine_at(&reader->engine->state, 0);

	lost->stretches += state->lost_stretches;
	lost->edges += state->lost_edges + reader->skipped_runs;
	lost->tasks += state->lost_tasks;
	lost->foreign_calls += state->foreign_calls;
}

void engine_reader_free(struct engine_reader *reader)
{
	engine_free(reader->engine);
	VEC_FREE(reader->tasks);
	VEC_FREE(reader->row_marks);
	VEC_FREE(reader->words);
}
