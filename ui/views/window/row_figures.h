/* What the parts of the Windows and Syscalls views all say about a row. */
#pragma once

#include "base/number.h"
#include "model/model.h"
#include "ui/widgets/pen.h"

/* Stands for wall time where an event's id is asked for. */
#define MEASURE_WALL SIZE_MAX

enum {
	STALL_TIMES = 20, /* an instance that lasts this many medians is a stall */
};

/* Of a row's finished instances. */
struct row_totals {
	uint64_t count, errors, wall_ns;
	double rate; /* as row_history_rate() gives it */
};

typedef VEC(struct row_totals) row_totals_list;

struct row_totals row_totals_of(const struct model *model, const struct window_row *window);

/* The length above which an instance is a stall. Below 1 ms, one interrupt would make one. */
uint64_t row_stall_ns(const struct window_row *window);

/* Without BPF, a region goes over the control channel, and its name gets an asterisk. */
bool row_covers_target(const struct window_row *window);

/* Why window_column() has nothing for that event. */
const char *row_reason(const struct window_row *window, const struct event_info *info,
		       size_t event);

/* A whole number per second. Only nothing is 0, and a negative rate is a dash. */
struct number row_rate(double rate, int width);
