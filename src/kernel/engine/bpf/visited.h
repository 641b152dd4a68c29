/*
 * Which CPUs a followed task has visited. evtop flushes only those, so each of the others learns of
 * the gate when such a task comes to it.
 *
 * evtop moves the gate and then reads the bits, while a CPU sets its bit and then reads the gate.
 * So a CPU that evtop passes over has seen the new gate. Only a flush that finds no followed task
 * clears a bit, and it runs on that bit's CPU.
 */
#pragma once

#include "kernel/engine/bpf/maps.h"

static __always_inline __u64 *visited_word(void)
{
	return &state.visited[loaded(bpf_get_smp_processor_id() / 64) % ENGINE_CPU_WORDS];
}

static __always_inline __u64 visited_bit(void)
{
	return 1ULL << bpf_get_smp_processor_id() % 64;
}

/* For a CPU that a followed task is on, or is coming onto. */
GLOBAL(note_visit, void)
{
	struct cpu *cpu = element(&cpus, 0);
	__u64 *word = visited_word();
	const __u64 bit = visited_bit();

	if (!cpu || ONCE(*word) & bit)
		return 0;
	/* A flush may interrupt this, and must not have its gate replaced by an older one. */
	for (int tries = 0; tries < 4; tries++) {
		const __u32 open = ONCE(state.open);

		ONCE(cpu->open) = open;
		/* On arm64, an atomic operation is a barrier only if its result is used. */
		__u64 before = __sync_fetch_and_or(word, bit);

		barrier_var(before);
		if (open == ONCE(state.open))
			break;
	}
	return 0;
}

/* Returns whether the CPU had been visited. */
static __always_inline bool forget_visit(void)
{
	const __u64 bit = visited_bit();

	return __sync_fetch_and_and(visited_word(), ~bit) & bit;
}
