/* The engine's parts that talk to libbpf. `make NO_BPF=1` leaves them all out. */
#pragma once

#include "base/dynlib.h"
#include "kernel/engine/engine.h"

#define LIBBPF "libbpf.so.1"

/* Loads the programs for engine->config, and maps their memory. */
int engine_load(struct engine *engine, size_t rows, size_t wanted, struct error *error);
void engine_unload(struct engine *engine);

int engine_map(const struct engine *engine, const char *name);
int engine_program(const struct engine *engine, const char *name);

/* Runs a program on a CPU, or with -1 on this thread. Returns its result, or -errno. */
int engine_run(const struct engine *engine, const char *name, int cpu, uint64_t first,
	       uint64_t second);

/* Attaches the program of that kernel hook, if it was loaded. */
int engine_attach_hook(struct engine *engine, const char *hook, struct error *error);
/* A program on a tracepoint or probe runs on every CPU, whichever one its event was opened for. */
int engine_attach_to_event(struct engine *engine, const struct perf_event_attr *attr, pid_t tid,
			   const char *program, size_t probe);
int engine_attach_probes(struct engine *engine, struct error *error);

void engine_end_why(struct engine *engine);

/* Measures empty windows of each kind that the plan has, into the last rows. */
void engine_rehearse(struct engine *engine);
