/* Stands in for the engine in a build with NO_BPF=1. With no engine to open, only the first two are
 * called. */
#include <errno.h>

#include "kernel/engine/engine.h"

int engine_check(struct error *error)
{
	error_describe(error, "this evtop was built without BPF");
	error_advise(error, "Build it again without NO_BPF=1; that takes clang and libbpf.");
	return -ENOTSUP;
}

/* NOLINTBEGIN(misc-unused-parameters) */
#pragma GCC diagnostic ignored "-Wunused-parameter"

int engine_open(struct engine **opened, const event_list *events, const struct target *target,
		const struct window_plan *plan, unsigned duties, struct error *error)
{
	return engine_check(error);
}

void engine_free(struct engine *engine)
{
}
void engine_flush(struct engine *engine, bool open)
{
}
void engine_stop(struct engine *engine)
{
}
void engine_release_slot(const struct engine *engine, uint32_t slot)
{
}
void engine_add_cpu(struct engine *engine, int cpu)
{
}

int engine_start_why(struct engine *engine, struct error *error)
{
	return engine_check(error);
}

void engine_take_snapshots(struct engine *engine)
{
}

int engine_send_tags(const struct engine *engine, int cpu, int fd)
{
	return -ENOTSUP;
}

int engine_tag_samples(struct engine *engine, const struct perf_event_attr *attr, int fd)
{
	return -ENOTSUP;
}

uint64_t engine_skipped_runs(const struct engine *engine)
{
	return 0;
}
/* NOLINTEND(misc-unused-parameters) */
