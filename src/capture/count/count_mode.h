/* Who counts a run's totals, and whether --in narrows them. The command line decides it once. */
#pragma once

#include <stdbool.h>

enum count_mode {
	COUNT_BY_PERF,
	/*
	 * The engine adds task counts and causes, and has the only counter of a hardware event. If
	 * it cannot be opened, the run does without.
	 */
	COUNT_BY_PERF_BESIDE_ENGINE,
	/* With no engine, a program marks its regions over a channel, and each mark is a reading.
	 */
	COUNT_BY_PERF_IN_REGIONS,
	/* So that the rows for tasks, or the causes, add up to the totals. */
	COUNT_BY_ENGINE,
	/* perf's counters give only the whole run's figures, to compare with. */
	COUNT_BY_ENGINE_IN_WINDOWS,
};

static inline bool count_mode_is_by_engine(enum count_mode mode)
{
	return mode == COUNT_BY_ENGINE || mode == COUNT_BY_ENGINE_IN_WINDOWS;
}

static inline bool count_mode_is_narrowed(enum count_mode mode)
{
	return mode == COUNT_BY_PERF_IN_REGIONS || mode == COUNT_BY_ENGINE_IN_WINDOWS;
}
