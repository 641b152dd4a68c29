/*
 * Moves the gate, and brings running tasks up to date. Either takes a program on the task's own
 * CPU, which interrupts it, so only the CPUs that followed tasks have visited get one.
 * bpf/visited.h has the other side.
 */
#include "kernel/engine/engine_private.h"

static uint64_t bit_of(int cpu)
{
	return UINT64_C(1) << cpu % 64;
}

static size_t cpu_words(const struct engine *engine)
{
	return (engine->config.cpus + 63) / 64;
}

static uint64_t visited_word(const struct engine *engine, size_t word)
{
	return __atomic_load_n(&engine_state(engine)->visited[word], __ATOMIC_SEQ_CST) &
	       engine->flushes.counted[word];
}

/* The others pass for visited and are never flushed, so their gates stay closed. */
void engine_choose_cpus(struct engine *engine)
{
	VEC_RESIZE(engine->flushes.left_at, engine->config.cpus);
	VEC_EACH(cpu, engine->cpus)
		if ((uint32_t)*cpu < engine->config.cpus)
			engine->flushes.counted[*cpu / 64] |= bit_of(*cpu);
	for (size_t word = 0; word < cpu_words(engine); word++)
		engine_state(engine)->visited[word] = ~engine->flushes.counted[word];
}

static void flush_cpu(struct engine *engine, int cpu)
{
	enum {
		TRIES = 16
	};
	int result = FLUSH_AGAIN;

	for (int tries = 0; tries < TRIES && result == FLUSH_AGAIN; tries++)
		result = engine_run(engine, PROGRAM_FLUSH, cpu, 0);
	if (result == FLUSH_LEFT)
		engine->flushes.left_at.at[cpu] = ++engine->flushes.departures;
}

void engine_find_running(struct engine *engine)
{
	VEC_EACH(cpu, engine->cpus)
		flush_cpu(engine, *cpu);
}

/*
 * A task may be on a CPU that has not noticed it: another task has made it match, or the kernel
 * leaves switches out and has no hook to make up for that. The hook for a new name comes before the
 * name does, so each sign of this is good for two searches.
 */
static bool may_miss_tasks(struct engine *engine)
{
	const volatile struct engine_state *state = engine_state(engine);
	const bool trusts_switches = engine->config.has_exit_hook;
	const uint64_t signs = state->new_matches + (trusts_switches ? 0 : state->lost_stretches);
	const bool is_new = signs != engine->flushes.signs, was_new = engine->flushes.had_new_signs;

	engine->flushes.signs = signs;
	engine->flushes.had_new_signs = is_new;
	return is_new || was_new || (engine->finished && !trusts_switches);
}

void engine_flush(struct engine *engine, bool open)
{
	volatile struct engine_state *state = engine_state(engine);

	if (may_miss_tasks(engine))
		engine_find_running(engine);
	if (open != engine->open)
		engine_cut_waits(engine);
	state->epoch += open && !engine->open;
	engine->open = open;
	__atomic_store_n(&state->open, open, __ATOMIC_SEQ_CST);
	for (size_t word = 0; word < cpu_words(engine); word++)
		for (uint64_t bits = visited_word(engine, word); bits; bits &= bits - 1)
			flush_cpu(engine, (int)word * 64 + __builtin_ctzll(bits));
}

void engine_run_on_visited(const struct engine *engine, int program, uint64_t *departures)
{
	VEC_EACH(cpu, engine->cpus)
		if ((uint32_t)*cpu < engine->config.cpus &&
		    (visited_word(engine, (size_t)*cpu / 64) & bit_of(*cpu) ||
		     engine->flushes.left_at.at[*cpu] > *departures))
			engine_run_program(program, *cpu, 0);
	*departures = engine->flushes.departures;
}

void engine_set_gate(struct engine *engine, bool open)
{
	if (engine->open != open)
		engine_flush(engine, open);
}

void engine_finish(struct engine *engine)
{
	engine->finished = true;
	engine_flush(engine, false);
}

void engine_add_cpu(struct engine *engine, int cpu)
{
	struct error ignored;

	if (ids_contain(&engine->cpus, cpu) && !engine_open_counters(engine, cpu, &ignored))
		flush_cpu(engine, cpu);
}
