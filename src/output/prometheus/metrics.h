/* The metrics that --prometheus writes: their names, types and help. */
#pragma once

#include <stdbool.h>

/* What an event counts. Each has a metric of its own, so that a name can end in its base unit. */
enum dimension {
	DIMENSION_EVENTS,
	DIMENSION_SECONDS,
	DIMENSION_JOULES,
	DIMENSION_BYTES,
	DIMENSIONS,
};

/* In the order of the file. */
enum metric_id {
	METRIC_INFO,
	METRIC_RUNNING,
	METRIC_START_TIME,
	METRIC_READING_TIME,
	METRIC_INTERVAL,
	METRIC_ELAPSED,
	METRIC_GATE_OPEN,
	METRIC_EXIT_STATUS,
	METRIC_EVENT, /* plus an enum dimension */
	METRIC_EVENT_LEVEL = METRIC_EVENT + DIMENSIONS,
	METRIC_EVENT_STATUS,
	METRIC_EVENT_ENABLED,
	METRIC_EVENT_SCHEDULED,
	METRIC_EVENT_CAUSES,
	METRIC_TIME_STATUS,
	METRIC_THREAD_TIME,
	METRIC_THREAD_WAITS,
	METRIC_WINDOW_DURATION,
	METRIC_WINDOW_UNFINISHED,
	METRIC_WINDOW_ERRORS,
	METRIC_WINDOW_EVENT, /* likewise */
	METRIC_WINDOW_TIME = METRIC_WINDOW_EVENT + DIMENSIONS,
	METRIC_WINDOW_WAITS,
	METRIC_SPLIT_EVENT, /* likewise */
	METRIC_SPLIT_CALL_TIME = METRIC_SPLIT_EVENT + DIMENSIONS,
	METRIC_SPLIT_FIELD,
	METRIC_SPLIT_FIELD_BYTES,
	METRIC_SPLIT_SIGNED_FIELD,
	METRIC_LOST,
	METRIC_LOST_CPU_TIME,
	METRIC_WRITE_FAILURES,
	METRIC_IDS,
};

enum metric_type {
	TYPE_GAUGE,
	TYPE_COUNTER,
	TYPE_HISTOGRAM,
};

struct metric_info {
	const char *name;
	enum metric_type type;
	const char *help;
	bool lingers; /* a series stays in the file even if an update has nothing for it */
};

const struct metric_info *metrics_describe(enum metric_id id);
