/* The inside of a split, which its two files share. */
#pragma once

#include "kernel/engine/bpf/shared/split.h"
#include "kernel/engine/engine_private.h"
#include "kernel/engine/split/engine_split.h"

struct told_row {
	uint32_t number; /* on the stream, plus one; 0 until it has been told */
	struct split_figures_kept figures;
};

/* A software event on one CPU. */
struct split_sampler {
	int cpu, event, link;
};

/* One copy of the programs, for the subjects that have one layout. */
struct split_load {
	struct split_config config;
	VEC(const struct split_target *) targets; /* by subject, except for syscalls */
	struct bpf_object *object;
	struct split_memory *memory; /* mapped */
	size_t memory_size;
	int program, flush;  /* descriptors; `flush` is negative if it needs none */
	uint64_t departures; /* for engine_run_on_visited() */
	/* By row, and then by subject for the rest: */
	VEC(struct told_row) rows, others;
};

struct engine_split {
	struct engine *engine;
	const struct split_plan *plan;
	VEC(struct split_load) loads;
	VEC(int) fds, slow_fds; /* as in struct engine */
	VEC(struct split_sampler) samplers;
	uint32_t rows_told, keyed_rows_told;
};
