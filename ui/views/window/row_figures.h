/* What the parts of the Windows and Syscalls views all say about a row. */
#pragma once

#include "base/number.h"
#include "model/model.h"
#include "ui/widgets/pen.h"

/* Stands for wall time where an event's id is asked for. */
#define MEASURE_WALL SIZE_MAX

enum {
	SHORT_DURATION_WIDTH = 7,
	STALL_TIMES = 20, /* an instance that lasts this many medians is a stall */
};

/* 30.6 ms: at most three digits. `step` is as in struct percentile. */
struct number row_short_duration(uint64_t ns, uint64_t step);

/* The length above which an instance is a stall. Below 1 ms, one interrupt would make one. */
uint64_t row_stall_ns(const struct window_row *window);

/* Without BPF, a region goes over the control channel, and its name gets an asterisk. */
bool row_covers_target(const struct window_row *window);

/* Why window_column() has nothing for that event. */
const char *row_reason(const struct window_row *window, const struct event_info *info,
		       size_t event);

/* A whole number per second. Only nothing is 0, and a negative rate is a dash. */
struct number row_rate(double rate, int width);
