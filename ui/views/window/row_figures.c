#include "ui/views/window/row_figures.h"

#include <sys/param.h>

#include "base/clock.h"
#include "ui/widgets/amount.h"

struct row_totals row_totals_of(const struct model *model, const struct window_row *window)
{
	return (struct row_totals){ window->count, window->errors, window->wall_ns.total,
				    row_history_rate(model, window, ROW_SERIES_INSTANCES, 0) };
}

uint64_t row_stall_ns(const struct window_row *window)
{
	uint64_t ns;

	if (!window->wall_ns.buckets.len ||
	    __builtin_mul_overflow(histogram_percentile(&window->wall_ns, 50).value, STALL_TIMES,
				   &ns))
		return UINT64_MAX;
	return MAX(ns, NS_PER_MS);
}

bool row_covers_target(const struct window_row *window)
{
	return window->kind == WINDOW_REGION && !window->per_thread;
}

const char *row_reason(const struct window_row *window, const struct event_info *info, size_t event)
{
	const bool known = event < window->columns.len;
	const enum status status = known ? window->columns.at[event].status : info->status;

	if (!status_has_value(status))
		return status_name(status);
	return (known ? window->columns.at[event].absent : window->per_thread)
		       ? "not counted here"
		       : "no whole instance";
}

struct number row_rate(double rate, int width)
{
	if (rate < 0)
		return (struct number){ "-" };
	if (rate > 0 && rate < 0.5)
		return (struct number){ "<1" };
	return amount_count((uint64_t)(MIN(rate, 1e18) + 0.5), width);
}
