#include "kernel/engine/engine_reader.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "kernel/host/thread_scan.h"

#define HEAD_WORDS (sizeof(struct tally_head) / sizeof(uint64_t))

static void start_tallies(struct harvest *harvest)
{
	harvest->words.len = 0;
	for (size_t lane = 0; lane < harvest->engine->config.lanes; lane++)
		*VEC_PUSH(harvest->words) = harvest->engine->lane_events[lane];
}

static bool tell_tallies(struct harvest *harvest)
{
	struct record_tallies record = { { .type = RECORD_TALLIES,
					   .time_ns = stream_now(harvest->stream) },
					 harvest->engine->config.lanes };

	/* The first is sent even if it has no thread, to say which events have tallies. */
	return (harvest->tally_records++ && harvest->words.len == record.events) ||
	       stream_put(harvest->stream, harvest->finished ? QUEUE_ESSENTIAL : QUEUE_DROPPABLE,
			  &record.head, sizeof(record), harvest->words.at,
			  harvest->words.len * sizeof(uint64_t));
}

static void add_tally(struct harvest *harvest, const struct tally_head *head,
		      const uint64_t *values)
{
	const size_t at = harvest->words.len, lanes = harvest->engine->config.lanes;

	VEC_RESIZE(harvest->words, at + HEAD_WORDS + lanes);
	memcpy(&harvest->words.at[at], head, sizeof(*head));
	memcpy(&harvest->words.at[at + HEAD_WORDS], values, lanes * sizeof(*values));
}

/* The processes in which a thread other than the first is about to get its first tally. */
static id_set find_new_teams(const struct harvest *harvest)
{
	id_set pids = { 0 };

	for (size_t slot = 0; slot < harvest->tasks.len && harvest->tallies; slot++) {
		const struct engine_task *task = engine_at(&harvest->engine->tasks, slot);

		if (harvest->tasks.at[slot].told || task->tid == task->pid)
			continue;
		for (size_t lane = 0; lane < harvest->engine->config.lanes; lane++)
			if (__atomic_load_n(&task->lanes[lane].published, __ATOMIC_RELAXED))
				ids_add(&pids, task->pid);
	}
	return pids;
}

static void harvest_task(struct harvest *harvest, uint32_t slot, const id_set *new_teams,
			 uint64_t *remainder)
{
	const struct engine *engine = harvest->engine;
	const struct engine_task *task = engine_at(&engine->tasks, slot);
	struct harvested_task *last = &harvest->tasks.at[slot];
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
		harvest->totals[lane] += steps[lane];
		remainder[lane] += task->tid ? 0 : steps[lane];
		changed |= steps[lane];
	}
	if (harvest->tallies && task->tid &&
	    (changed || needed || (last->told && state == SLOT_DEAD))) {
		struct tally_head head = { task->pid, task->tid, state == SLOT_DEAD, "" };

		TEXT_COPY(head.comm, task->comm);
		add_tally(harvest, &head, steps);
		last->told = true;
	}
	if (state == SLOT_DEAD) {
		*last = (struct harvested_task){ 0 };
		engine_release_slot(engine, slot);
	}
}

void harvest_tasks(struct harvest *harvest, bool flush)
{
	struct engine *engine = harvest->engine;

	if (flush && engine->open)
		engine_flush(engine, true);
	const struct engine_state *state = engine_at(&engine->state, 0);
	const uint32_t used = __atomic_load_n(&state->used, __ATOMIC_RELAXED),
		       lanes = engine->config.lanes;
	uint64_t remainder[ENGINE_LANES], owed[ENGINE_LANES], any = 0;

	memcpy(remainder, harvest->untold, sizeof(remainder));
	VEC_RESIZE(harvest->tasks, MIN(used, engine->tasks.count));
	start_tallies(harvest);
	for (size_t lane = 0; lane < lanes; lane++)
		owed[lane] = harvest->untold[lane] - harvest->totals[lane];
	id_set new_teams = find_new_teams(harvest);

	for (uint32_t slot = 0; slot < harvest->tasks.len; slot++)
		harvest_task(harvest, slot, &new_teams, remainder);
	VEC_FREE(new_teams);
	if (!harvest->tallies)
		return;
	for (size_t lane = 0; lane < lanes; lane++)
		any |= remainder[lane];
	if (any)
		add_tally(harvest, &(struct tally_head){ 0 }, remainder);
	const bool told = tell_tallies(harvest);

	for (size_t lane = 0; lane < lanes; lane++)
		harvest->untold[lane] = told ? 0 : owed[lane] + harvest->totals[lane];
}

void harvest_introduce(struct harvest *harvest, const struct target *target)
{
	const uint64_t nothing[ENGINE_LANES] = { 0 };
	struct census census = { 0 };
	id_set pids = { 0 };

	census_processes_of(&target->ids, &pids);
	census_take(&census, &pids, target->scope == SCOPE_THREADS ? &target->ids : NULL);
	start_tallies(harvest);
	VEC_EACH(thread, census.threads) {
		struct tally_head head = { thread->sample.pid, thread->sample.tid, false, "" };

		TEXT_COPY(head.comm, thread->sample.comm);
		add_tally(harvest, &head, nothing);
	}
	tell_tallies(harvest);
	VEC_FREE(census.threads);
	VEC_FREE(pids);
}

void harvest_losses(const struct harvest *harvest, struct losses *lost)
{
	if (!harvest->engine)
		return;
	const volatile struct engine_state *state = engine_at(&harvest->engine->state, 0);

	lost->stretches += state->lost_stretches;
	lost->edges += state->lost_edges + harvest->skipped_runs;
	lost->tasks += state->lost_tasks;
	lost->foreign_calls += state->foreign_calls;
}

void harvest_free(struct harvest *harvest)
{
	engine_free(harvest->engine);
	VEC_FREE(harvest->tasks);
	VEC_FREE(harvest->row_marks);
	VEC_FREE(harvest->words);
}
