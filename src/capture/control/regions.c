#include "capture/control/regions.h"

#include <fnmatch.h>

enum {
	REGIONS_DEPTH_MAX = 8, /* as in the kernel, so that a program's rows are the same */
	REGIONS_THREADS_MAX = 4096,
};

struct region_stack {
	uint32_t tid;
	uint64_t depth; /* may pass the deepest level, so that each end still meets its begin */
	struct region_level {
		struct open_window window;
		uint64_t open_ns; /* the accumulator's, when it began */
		bool selected;
	} levels[REGIONS_DEPTH_MAX];
};

static struct region_stack *find_thread(const struct regions *regions, uint32_t tid)
{
	VEC_EACH(thread, regions->threads)
		if (thread->tid == tid)
			return thread;
	return NULL;
}

static bool is_selected(const struct regions *regions, const char *name)
{
	VEC_EACH(glob, *regions->globs)
		if (fnmatch(*glob, name, 0) == 0)
			return true;
	return false;
}

void regions_begin(struct regions *regions, uint32_t tid, const char *name)
{
	struct region_stack *thread = find_thread(regions, tid);
	struct accumulator *accumulator = regions->gate->accumulator;
	const bool selected = is_selected(regions, name);
	struct region_level *level;

	if (!thread && regions->threads.len < REGIONS_THREADS_MAX) {
		thread = VEC_PUSH(regions->threads);
		thread->tid = tid;
	}
	if (!thread || ++thread->depth > REGIONS_DEPTH_MAX) {
		regions->lost_edges += selected;
		return;
	}
	if (!selected)
		return;
	level = &thread->levels[thread->depth - 1];
	level->selected = true;
	accumulator_read(accumulator);
	gate_open_window(regions->gate, &level->window, name);
	gate_tell_edge(regions->gate, EDGE_BEGIN, WINDOW_REGION, tid, name);
	level->open_ns = accumulator->open_ns;
	regions->open++;
	accumulator->inside = accumulator->entered = true;
	accumulator_tell(accumulator);
}

static void close_level(struct regions *regions, struct region_level *level, uint16_t flags)
{
	/* One that the gate was closed for throughout is no instance. */
	if (regions->gate->accumulator->open_ns != level->open_ns)
		gate_close_window(regions->gate, &level->window, WINDOW_REGION, flags);
	VEC_FREE(level->window.base);
	level->selected = false;
	regions->gate->accumulator->inside = --regions->open > 0;
}

void regions_end(struct regions *regions, uint32_t tid)
{
	struct region_stack *thread = find_thread(regions, tid);

	/* A child that was forked inside a region comes to its end too. */
	if (!thread)
		return;
	if (--thread->depth < REGIONS_DEPTH_MAX && thread->levels[thread->depth].selected) {
		accumulator_read(regions->gate->accumulator);
		close_level(regions, &thread->levels[thread->depth], 0);
		gate_tell_edge(regions->gate, EDGE_END, WINDOW_REGION, tid, "");
	}
	if (!thread->depth)
		*thread = regions->threads.at[--regions->threads.len];
}

void regions_finish(struct regions *regions)
{
	VEC_EACH(thread, regions->threads)
		for (size_t depth = REGIONS_DEPTH_MAX; depth--;)
			if (thread->levels[depth].selected)
				close_level(regions, &thread->levels[depth], WINDOW_UNFINISHED);
	regions->threads.len = 0;
}

void regions_free(struct regions *regions)
{
	VEC_EACH(thread, regions->threads)
		for (size_t depth = 0; depth < REGIONS_DEPTH_MAX; depth++)
			VEC_FREE(thread->levels[depth].window.base);
	VEC_FREE(regions->threads);
}
