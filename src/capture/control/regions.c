#include "capture/control/regions.h"

#include <fnmatch.h>
#include <string.h>

#include "base/text.h"
#include "stream/row_note.h"

enum {
	REGIONS_DEPTH_MAX = 8, /* as in the kernel, so that a program's rows are the same */
	REGIONS_THREADS_MAX = 4096,
	REGIONS_NOTES_MAX = 512,
};

struct region_stack {
	uint32_t tid;
	uint64_t depth; /* of all its regions, selected or not, so that each end meets its begin */
	size_t count;
	struct region_level {
		struct open_window window;
		uint64_t depth;
		uint64_t open_ns; /* the accumulator's, when it began */
		struct time_mark began, cut;
	} levels[REGIONS_DEPTH_MAX]; /* outermost first */
};

struct unbalanced_region {
	char name[WINDOW_NAME_SIZE];
	uint64_t instances;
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

static void tell_unbalanced(const struct regions *regions, const struct unbalanced_region *region,
			    enum queue_priority priority)
{
	struct record_row_note note = row_note_new(WINDOW_REGION, false, region->name);

	row_note_add_unbalanced(&note, region->instances);
	row_note_put(regions->gate->accumulator->stream, priority, &note);
}

/* Returns NULL past the limit. */
static struct unbalanced_region *count_unbalanced(struct regions *regions, const char *name)
{
	struct unbalanced_region *found = NULL;

	VEC_EACH(region, regions->unbalanced)
		if (text_equal(region->name, name))
			found = region;
	if (!found && regions->unbalanced.len < REGIONS_NOTES_MAX) {
		found = VEC_PUSH(regions->unbalanced);
		TEXT_COPY(found->name, name);
	}
	if (found)
		found->instances++;
	return found;
}

static struct time_mark mark_time(const struct regions *regions, const struct region_stack *thread,
				  bool inside)
{
	return proc_time_mark(regions->time, (pid_t)thread->tid,
			      regions->gate->accumulator->read_ns, inside);
}

/* The round trip of a marker that no glob selects is not the program's time either. */
static void pass_marker(const struct regions *regions, const struct region_stack *thread)
{
	if (thread && thread->count)
		mark_time(regions, thread, true);
}

/* Takes the level off its stack. Returns false if it is no instance, as the gate was never open. */
static bool close_level(struct regions *regions, struct region_stack *thread, size_t index,
			const struct time_mark *now, uint16_t flags, enum queue_priority priority)
{
	struct region_level *level = &thread->levels[index];
	const bool counted = regions->gate->accumulator->open_ns != level->open_ns;
	const struct time_mark *end =
		flags & WINDOW_UNFINISHED && level->window.cut_ns ? &level->cut : now;

	if (counted)
		gate_close_window(regions->gate, &level->window, WINDOW_REGION, flags, priority);
	if (counted)
		proc_time_add_region(regions->time, level->window.name, level->window.start_ns,
				     flags, &level->began, end);
	gate_free_window(&level->window);
	memmove(level, level + 1, (--thread->count - index) * sizeof(*level));
	thread->levels[thread->count] = (struct region_level){ 0 };
	regions->gate->accumulator->inside = --regions->open > 0;
	return counted;
}

/* The deepest level whose name has begun again, or else does now; `count` if there is none. */
static size_t find_repeated(const struct region_stack *thread, const char *name)
{
	size_t same_name = thread->count;

	for (size_t index = thread->count; index--;) {
		if (thread->levels[index].window.cut_ns)
			return index;
		if (text_equal(thread->levels[index].window.name, name))
			same_name = index;
	}
	return same_name;
}

static void displace(struct regions *regions, struct region_stack *thread, size_t index,
		     const struct time_mark *now)
{
	const struct unbalanced_region *region;
	char name[WINDOW_NAME_SIZE];

	TEXT_COPY(name, thread->levels[index].window.name);
	/* The sources know only how to end the innermost. */
	for (size_t ended = index; ended < thread->count; ended++)
		gate_tell_edge(regions->gate, EDGE_END, WINDOW_REGION, thread->tid, "");
	if (close_level(regions, thread, index, now, WINDOW_UNFINISHED, QUEUE_DROPPABLE) &&
	    (region = count_unbalanced(regions, name)))
		tell_unbalanced(regions, region, QUEUE_DROPPABLE);
	for (; index < thread->count; index++)
		gate_tell_edge(regions->gate, EDGE_BEGIN, WINDOW_REGION, thread->tid,
			       thread->levels[index].window.name);
}

void regions_begin(struct regions *regions, uint32_t tid, const char *name)
{
	struct region_stack *thread = find_thread(regions, tid);
	struct accumulator *accumulator = regions->gate->accumulator;
	struct region_level *level;

	if (!thread && regions->threads.len < REGIONS_THREADS_MAX) {
		thread = VEC_PUSH(regions->threads);
		thread->tid = tid;
	}
	if (thread)
		thread->depth++;
	if (!is_selected(regions, name)) {
		pass_marker(regions, thread);
		return;
	}
	if (!thread || find_repeated(thread, name) == REGIONS_DEPTH_MAX) {
		regions->lost_edges++;
		return;
	}
	accumulator_read(accumulator);
	const struct time_mark now = mark_time(regions, thread, true);

	if (thread->count == REGIONS_DEPTH_MAX)
		displace(regions, thread, find_repeated(thread, name), &now);
	for (level = thread->levels; level < thread->levels + thread->count; level++) {
		if (!level->window.cut_ns)
			level->cut = now;
		gate_cut_window(regions->gate, &level->window, name);
	}
	level = &thread->levels[thread->count++];
	gate_open_window(regions->gate, &level->window, name);
	gate_tell_edge(regions->gate, EDGE_BEGIN, WINDOW_REGION, tid, name);
	level->window.pid = now.pid;
	level->window.tid = now.tid;
	level->began = now;
	level->depth = thread->depth;
	level->open_ns = accumulator->open_ns;
	regions->open++;
	accumulator->inside = accumulator->entered = true;
	accumulator_tell(accumulator);
}

void regions_end(struct regions *regions, uint32_t tid)
{
	struct region_stack *thread = find_thread(regions, tid);

	/* A child that was forked inside a region comes to its end too. */
	if (!thread)
		return;
	if (thread->count && thread->levels[thread->count - 1].depth == thread->depth) {
		accumulator_read(regions->gate->accumulator);
		const struct time_mark now = mark_time(regions, thread, thread->count > 1);

		close_level(regions, thread, thread->count - 1, &now, 0, QUEUE_DROPPABLE);
		gate_tell_edge(regions->gate, EDGE_END, WINDOW_REGION, tid, "");
	} else {
		pass_marker(regions, thread);
	}
	if (!--thread->depth)
		*thread = regions->threads.at[--regions->threads.len];
}

void regions_finish(struct regions *regions)
{
	const bool exited = regions->gate->accumulator->launch->reaped;

	VEC_EACH(thread, regions->threads) {
		const struct time_mark now = mark_time(regions, thread, false);

		while (thread->count) {
			const struct open_window last = thread->levels[thread->count - 1].window;

			if (close_level(regions, thread, thread->count - 1, &now, WINDOW_UNFINISHED,
					QUEUE_ESSENTIAL) &&
			    (exited || last.cut_ns))
				count_unbalanced(regions, last.name);
		}
	}
	regions->threads.len = 0;
	VEC_EACH(region, regions->unbalanced)
		tell_unbalanced(regions, region, QUEUE_ESSENTIAL);
}

void regions_free(struct regions *regions)
{
	VEC_EACH(thread, regions->threads)
		for (size_t index = 0; index < thread->count; index++)
			gate_free_window(&thread->levels[index].window);
	VEC_FREE(regions->threads);
	VEC_FREE(regions->unbalanced);
}
