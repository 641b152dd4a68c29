#include "event/cause.h"

#include <fnmatch.h>

#include "base/alloc.h"
#include "base/text.h"

enum {
	PATTERNS = 14
};

static const struct {
	const char *name, *meaning;
	enum subject subject;
	const char *functions[PATTERNS];
} causes[CAUSES] = {
#define CAUSE(id, name, meaning) [id] = { name, meaning, SUBJECTS, { NULL } },
#define CAUSE_BY_STACK(id, name, meaning, subject, ...)                                            \
	[id] = { name, meaning, subject, { __VA_ARGS__ } },
#include "event/cause_list.h"
};

const char *cause_name(enum cause cause)
{
	return causes[cause].name;
}

const char *cause_meaning(enum cause cause)
{
	return causes[cause].meaning;
}

static enum cause match_function(enum subject subject, const char *function)
{
	for (size_t cause = 0; cause < CAUSES; cause++)
		for (size_t i = 0;
		     causes[cause].subject == subject && i < PATTERNS && causes[cause].functions[i];
		     i++)
			if (fnmatch(causes[cause].functions[i], function, 0) == 0)
				return (enum cause)cause;
	return CAUSE_OTHER;
}

static bool is_scheduler(const char *function)
{
	return text_starts_with(function, "schedule") || text_starts_with(function, "__schedule");
}

enum cause cause_of_wait(const char *const *frames, size_t count)
{
	for (size_t frame = 0; frame < count; frame++) {
		const enum cause cause = match_function(SUBJECT_SWITCHES, frames[frame]);

		/* A kernel thread's loop is on its stack while it works too. Idle, it sleeps
		 * itself. */
		if (cause == CAUSE_KERNEL_IDLE && frame && !is_scheduler(frames[frame - 1]))
			return CAUSE_KERNEL_WORK;
		if (cause != CAUSE_OTHER)
			return cause;
	}
	return CAUSE_OTHER;
}

/*
 * The stopper thread moves a running task for three callers, and none of them is on its stack. It
 * may move a task that asked for it by waking it elsewhere, but wakes those who asked for others
 * too.
 */
static enum cause cause_of_stop(enum cause inner, struct moved_task task)
{
	if (task.in_exec)
		return CAUSE_BALANCE;
	if (!task.allowed_here)
		return CAUSE_AFFINITY;
	return inner == CAUSE_OTHER ? CAUSE_NUMA_BALANCE : inner;
}

enum cause cause_of_migration(const char *const *frames, size_t count, struct moved_task task)
{
	enum cause cause = CAUSE_OTHER;

	for (size_t frame = 0; frame < count; frame++) {
		if (text_equal(frames[frame], "migration_cpu_stop"))
			return cause_of_stop(cause, task);
		if (cause == CAUSE_OTHER)
			cause = match_function(SUBJECT_MIGRATIONS, frames[frame]);
	}
	return cause;
}
