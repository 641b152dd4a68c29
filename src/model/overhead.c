#include "model/overhead.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "model/apply.h"

/* Less than this rests on too few timings. */
#define NOTABLE_NS (2 * NS_PER_MS)

enum {
	NOTABLE_PERCENT = 3
};

int apply_overhead(struct model *model, const struct record *head)
{
	model->overhead_ns = ((const struct record_overhead *)(const void *)head)->cpu_ns;
	return 0;
}

/* 0 if it is not known. On whole CPUs the clocks hold idle time, and the command is no target. */
static uint64_t target_cpu_ns(const struct model *model)
{
	const struct model_event *clock = model_find(model, "task-clock");
	struct value value;

	if (model->run.kind == TARGET_CPUS || model->run.kind == TARGET_SYSTEM)
		return 0;
	if (model->run.kind == TARGET_COMMAND && model->end.reaped)
		return model->end.user_ns + model->end.system_ns;
	if (!clock || clock->added_ns || clock->info.removed)
		return 0;
	if (model->run.narrowed)
		return model_whole(clock, &value) ? value.number : 0;
	value = model_value(clock, SPAN_RUN);
	return status_has_value(value.status) ? value.number : 0;
}

struct overhead overhead_of(const struct model *model)
{
	const uint64_t cpu_ns = target_cpu_ns(model);
	/* A command's own figure leaves out children that it did not wait for. */
	const bool of_cpu_time = cpu_ns > model->overhead_ns;

	return (struct overhead){ model->overhead_ns,
				  of_cpu_time ? cpu_ns : model_span_ns(model, SPAN_RUN),
				  of_cpu_time };
}

struct note overhead_describe(const struct model *model)
{
	const struct overhead overhead = overhead_of(model);
	struct note note = { "" };

	if (!overhead.of_ns ||
	    overhead.cpu_ns < MAX(NOTABLE_NS, overhead.of_ns / 100 * NOTABLE_PERCENT))
		return note;
	TEXT_FORMAT(note.text, "Observing took an estimated %.0f%% or more of %s.",
		    100.0 * (double)overhead.cpu_ns / (double)overhead.of_ns,
		    overhead.of_cpu_time ? "the target's CPU time" : "one CPU");
	return note;
}
